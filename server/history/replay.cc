#include "server/history/replay.h"

#include <algorithm>

#include "base/status.h"
#include "proto/instant.h"

namespace gcs::history {

absl::Status NoHistoryAt(const std::string& location) {
  return NotFound("there is no history at ", location);
}

absl::Status TakenOver(const std::string& location) {
  return FailedPrecondition("another cluster has taken over the history at ", location,
                            "; give each its own --history-to, and restart this server");
}

absl::StatusOr<Route> Route::To(const v1::Instant& instant, const Catalog& catalog,
                                const std::string& location) {
  const std::vector<File>& all = catalog.files();
  if (all.empty()) return NoHistoryAt(location);
  Route route;
  if (instant.has_time_ms()) route.target.time_ms = instant.time_ms();
  if (instant.has_revision()) route.target.revision = instant.revision();
  route.files = catalog.PathTo(route.target);
  const auto refuse = [&](const char* how, int64_t time_ms, Revision revision) {
    return Error(absl::StatusCode::kOutOfRange, Describe(instant), how, FormatTimeMs(time_ms),
                 " (revision ", revision, ")");
  };
  if (route.files.empty()) {
    return refuse(" is before the start of the history, which is ", all.front().first_ms,
                  all.front().first_revision);
  }
  const File& last = route.files.back();
  const bool falls_short = last.last_revision < route.target.revision;
  if (instant.has_revision() && falls_short && &last == &all.back()) {
    return refuse(" is after the end of the history, which is ", last.last_ms, last.last_revision);
  }
  for (const Gap& gap : catalog.gaps()) {
    const uint64_t next = &last == &all.back() ? last.next_number() : (&last + 1)->number;
    const bool stops_at_it =
        gap.lacks_changes() && gap.start_ms == last.last_ms && gap.number == next;
    const bool is_past = instant.has_revision() ? falls_short : route.target.time_ms > last.last_ms;
    if ((stops_at_it && is_past) || gap.Holds(route.target.time_ms)) route.gap = &gap;
  }
  return route;
}

bool Route::lacks_values() const { return std::ranges::any_of(files, &File::lacks_values); }

absl::StatusOr<Reached> Replay(const Archive& archive, const Route& route,
                               absl::FunctionRef<void(const Entry&)> visit) {
  Reached reached{route.files.front().first_ms, route.files.front().first_revision};
  bool has_arrived = false;
  for (const File& file : route.files) {
    const auto take = [&](const Entry& entry) {
      if (!file.is_snapshot) {
        has_arrived =
            entry.time_ms > route.target.time_ms || entry.revision > route.target.revision;
        if (has_arrived) return false;
        reached = {entry.time_ms, entry.revision};
      }
      if (entry.is_row()) visit(entry);
      return true;
    };
    const absl::Status status = archive.Read(file, [&](const Frame& frame) {
      return has_arrived ? absl::OkStatus() : frame.ForEach(take);
    });
    if (!absl::IsDataLoss(status) || file.is_snapshot) {
      GCS_RETURN_IF_ERROR(status);
    } else if (has_arrived || reached.revision == route.target.revision) {
      break;
    } else {
      return DataLoss(status.message(), "; the last instant before the damage is revision ",
                      reached.revision, ", at ", FormatTimeMs(reached.time_ms));
    }
  }
  return reached;
}

}  // namespace gcs::history
