#include "storage/history/catalog.h"

#include <algorithm>
#include <tuple>

namespace gcs::history {

const char* Gap::reason() const {
  switch (cause) {
    case Break::kTakeover:
      return "the leader crashed, so its last task events, errors and writers' names may be "
             "missing";
    case Break::kCrash:
      return "the leader stopped before it had archived its last changes";
    case Break::kOverflow:
      return "the archive could not be written, or not fast enough";
    case Break::kRollback:
      return "the store lost the last changes before this, and went on without them";
    case Break::kNewCluster:
      return "one cluster ended without a last segment, and another began";
    default:
      return "files of the history are missing";
  }
}

bool Continues(const File& before, const File& after) {
  // A snapshot has the mark of the frame that it was taken for.
  const bool is_its_own = before.is_snapshot && before.term == after.term;
  return after.number == before.next_number() && (is_its_own || !after.starts_anew());
}

Catalog::Catalog(std::vector<File> listed) {
  // Of two that begin at one place, the later leader's comes first, and then the longer.
  std::ranges::sort(listed, {}, [](const File& file) {
    return std::tuple(file.number, !file.is_snapshot, ~file.term, ~file.last_number);
  });
  for (const File& file : listed) {
    if (last_ && (file.term < last_->term ||
                  (file.term == last_->term && file.number < last_->next_number()))) {
      leftovers_.push_back(file);
      continue;
    }
    last_ = file;
    (files_.empty() && !file.is_snapshot ? leftovers_ : files_).push_back(file);
  }
  FindGaps();
}

void Catalog::FindGaps() {
  // After a break the rows are unknown until the next snapshot, which may have failed.
  bool awaits_snapshot = false;
  for (size_t i = 1; i < files_.size(); ++i) {
    const File& before = files_[i - 1];
    const File& file = files_[i];
    const Gap gap{file.start, before.last_ms, file.first_ms, before.last_revision, file.number};
    if (awaits_snapshot) {
      gaps_.back().end_ms = file.is_snapshot ? file.first_ms : file.last_ms;
      awaits_snapshot = !file.is_snapshot;
    } else if (!Continues(before, file)) {
      const bool is_next = file.number == before.next_number();
      if (is_next && file.start == Break::kNewCluster && before.is_final && file.is_snapshot)
        continue;
      gaps_.push_back(gap);
      if (!is_next) gaps_.back().cause = Break::kNone;
      awaits_snapshot = !file.is_snapshot;
      if (awaits_snapshot) gaps_.back().end_ms = file.last_ms;
    } else if (file.start == Break::kTakeover) {
      const bool is_same = before.start == Break::kTakeover && before.term == file.term &&
                           !gaps_.empty() && !gaps_.back().lacks_changes();
      if (is_same) gaps_.back().end_ms = file.first_ms;
      if (file.term != before.term) gaps_.push_back(gap);
    }
  }
  if (awaits_snapshot) gaps_.back().end_ms = files_.back().last_ms + 1;
}

void Catalog::EndWithGap(int64_t now_ms) {
  const File& last = files_.back();
  gaps_.push_back({Break::kOverflow, last.last_ms, now_ms, last.last_revision, last.next_number()});
}

absl::Span<const File> Catalog::PathTo(const Target& target) const {
  const auto has_begun = [&](const File& file) {
    return file.first_ms <= target.time_ms && file.first_revision <= target.revision;
  };
  const auto path_from = [&](size_t start) {
    size_t end = start + 1;
    while (end < files_.size() && !files_[end].is_snapshot && has_begun(files_[end]) &&
           Continues(files_[end - 1], files_[end])) {
      ++end;
    }
    return absl::MakeConstSpan(files_).subspan(start, end - start);
  };
  // Revisions go back after a rollback, and with a new cluster. The latest to have had it is meant.
  absl::Span<const File> latest;
  for (size_t start = files_.size(); start-- > 0;) {
    if (!files_[start].is_snapshot || !has_begun(files_[start])) continue;
    const absl::Span<const File> path = path_from(start);
    if (target.revision == UINT64_MAX || path.back().last_revision >= target.revision) return path;
    if (latest.empty()) latest = path;
  }
  return latest;
}

}  // namespace gcs::history
