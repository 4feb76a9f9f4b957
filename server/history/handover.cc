#include "server/history/handover.h"

#include "storage/history/frame.h"

namespace gcs::history {
namespace {

// Returns false if the store was never at that revision within the piece.
bool DropUpTo(Revision revision, Piece& piece) {
  bool has_met_it = piece.file.first_revision == revision;
  EntryWriter rest;
  const absl::Status status = Frame{.entries = piece.entries}.ForEach([&](const Entry& entry) {
    has_met_it |= entry.revision == revision;
    if (entry.revision <= revision) return true;
    if (rest.size() == 0) piece.file.first_ms = entry.time_ms;
    rest.Add(entry);
    return true;
  });
  GCS_CHECK(status.ok());
  piece.entries = rest.Take();
  piece.file.first_revision = revision;
  return has_met_it;
}

}  // namespace

Handover::Handover(const std::optional<File>& last, uint64_t history_id, std::deque<Piece> followed,
                   Revision revision) {
  if (!last || last->history_id != history_id) return;
  const Revision archived = last->last_revision;
  while (!followed.empty() && followed.front().file.last_revision <= archived) followed.pop_front();
  if (archived < revision &&
      (followed.empty() || followed.front().file.first_revision > archived)) {
    start = Break::kCrash;
  } else if (archived > revision || (!followed.empty() && !DropUpTo(archived, followed.front()))) {
    start = Break::kRollback;
  } else {
    start = last->is_final ? Break::kNone : Break::kTakeover;
    missing = std::move(followed);
    for (Piece& piece : missing) piece.file.start = start;
  }
}

}  // namespace gcs::history
