#pragma once

#include <algorithm>

#include "server/engine/context.h"
#include "server/schema/jobs.h"
#include "server/schema/keys.h"
#include "server/schema/nodes.h"

// How the rules of keys find their rows, and which rows count.
namespace gcs::control {

// A prefix with too many keys for one transaction is deleted under a marker. So that it still
// seems to happen at one instant, whoever would touch those keys waits until it is done.
absl::Status AwaitDeletions(Context& context, absl::string_view row_key, bool is_prefix);

// The key or prefix of the rows, once those may be touched.
absl::StatusOr<std::string> Locate(Context& context, absl::string_view name_space,
                                   absl::string_view key, bool is_prefix = false);

// A key is gone as soon as its node, job or session has ended, before the clean-up reaches it.
template <typename IsLive>
bool HasLiveHolders(const state::Row& row, IsLive is_live) {
  return std::ranges::all_of(row.index_keys(), [&](absl::string_view index_key) {
    const state::Index index = state::IndexOf(index_key);
    const absl::string_view id = state::IndexedValue(index_key);
    return (index != kByNode || is_live(kNodes, id)) && (index != kByJob || is_live(kJobs, id)) &&
           (index != kBySession || is_live(kKeySessions, id));
  });
}

bool Exists(Context& context, const state::Row& row);

}  // namespace gcs::control
