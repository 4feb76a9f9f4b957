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
std::string CopyLargeValue(const World& world, const state::TableSpec& table,
                           absl::string_view key);

// Stages a value without waiting for storage, which is for a server that does not yet serve.
StagedValue StageAtOnce(World& world, absl::string_view value);

// Stages values, whose bytes must outlive it. Those not published by its end are deleted.
class Upload {
 public:
  // `done` runs once every chunk is durable, and may destroy the upload.
  Upload(World& world, std::vector<StagedValue> values, Work done);
  ~Upload();

  absl::Span<const StagedValue> values() const { return values_; }

 private:
  void Step();

  World& world_;
  std::vector<StagedValue> values_;
  Work done_;
  size_t current_ = 0;
  size_t offset_ = 0;
  Timer step_;
  WeakCallbackGuard guard_;
};

}  // namespace gcs::control
