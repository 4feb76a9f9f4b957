#pragma once

#include "gcs/v1/common.pb.h"
#include "storage/history/archive.h"

namespace gcs::history {

// How to get from a history's files to the rows of one instant. It points into its catalog.
struct Route {
  // NOT_FOUND if there is no history, and OUT_OF_RANGE if it does not reach the instant. A time
  // after its end stands for the end.
  static absl::StatusOr<Route> To(const v1::Instant& instant, const Catalog& catalog,
                                  const std::string& location);

  bool lacks_values() const;

  Target target;
  absl::Span<const File> files;
  // The gap that the instant lies in. Null if there is none.
  const Gap* gap = nullptr;
};

struct Reached {
  // That of the last entry.
  int64_t time_ms = 0;
  Revision revision = 0;
};

// Visits the rows of the route's snapshot, and then each change of a row up to its target. It holds
// one frame at a time, and blocks.
absl::StatusOr<Reached> Replay(const Archive& archive, const Route& route,
                               absl::FunctionRef<void(const Entry&)> visit);

// Whether a read may have failed because the leader has merged or dropped a file since the listing,
// and so is worth another try with a new one.
inline bool IsWorthRelisting(const absl::Status& status, int tries) {
  return absl::IsNotFound(status) && tries < 3;
}

absl::Status NoHistoryAt(const std::string& location);
absl::Status TakenOver(const std::string& location);

}  // namespace gcs::history
