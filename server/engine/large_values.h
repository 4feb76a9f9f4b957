#pragma once

#include <string>
#include <vector>

#include "gcs/stored/stored.pb.h"
#include "server/engine/context.h"

// A large value would hold up every commit behind it. So it is first written as chunks, between
// other commits and under a clean-up marker. Its record's transaction then only swaps the marker
// for a pointer. If that never happens, the marker sees to it that the chunks are deleted.
namespace gcs::control {

constexpr bool IsLarge(uint64_t size) { return size > kLargeBytes; }

// `value` must lie in the request. If it is not staged yet, this asks for that in the context.
void PutLargeValue(Context& context, const state::TableSpec& table, absl::string_view key,
                   absl::string_view value);
// Does nothing if the record has no large value.
void EraseLargeValue(Context& context, const state::TableSpec& table, absl::string_view key);
// Has the record's large value copied to `target`, a field of the reply, after the rule has run.
absl::Status ReadLargeValue(Context& context, const state::TableSpec& table, absl::string_view key,
                            std::string& target);

// The record's large value, copied at once. Empty if it has none.
std::string CopyLargeValue(const state::Database& durable, const state::TableSpec& table,
                           absl::string_view key);

}  // namespace gcs::control
