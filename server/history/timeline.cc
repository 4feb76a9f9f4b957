#include "server/history/timeline.h"

#include <deque>

#include "base/bytes.h"
#include "base/status.h"
#include "proto/instant.h"
#include "server/entities/common/checks.h"
#include "server/entities/common/paging.h"
#include "server/history/events.h"

namespace gcs::history {
namespace {

constexpr size_t kPageBytes = 4 * kMiB;
constexpr size_t kMostBytesLookedAt = 128 * kMiB;

// A frame's number, and an entry's within it from 1. Zero is the place of a gap before the frame.
// Merging files changes no place, so a page's token is one.
using Place = std::pair<uint64_t, uint64_t>;

v1::HistoryEvent EventOf(const Gap& gap, absl::string_view reason) {
  v1::HistoryEvent event;
  event.set_time_ms(gap.start_ms);
  event.set_revision(gap.revision);
  event.set_kind(v1::HistoryEvent::KIND_GAP);
  event.set_detail(absl::StrCat(gap.lacks_changes() ? "changes are missing until " : "until ",
                                FormatTimeMs(gap.end_ms), ": ", Printable(reason)));
  return event;
}

class PageReader {
 public:
  PageReader(const Archive& archive, const Catalog& catalog,
             const v1::ListHistoryEventsRequest& request, const access::Identity* identity)
      : archive_(archive),
        catalog_(catalog),
        filter_(request.filter()),
        picker_(filter_, identity),
        is_reversed_(request.reverse()),
        room_(control::PageLimit(request.page())) {}

  absl::Status Read(std::optional<Place> after, v1::ListHistoryEventsReply& reply) {
    after_ = after;
    const std::vector<File>& files = catalog_.files();
    // It stands for the file that is to come, before which there may already be a gap.
    const File coming{
        .is_snapshot = true, .number = files.back().next_number(), .first_revision = UINT64_MAX};
    for (size_t i = 0; i <= files.size(); ++i) {
      const size_t index = is_reversed_ ? files.size() - i : i;
      const File& file = index == files.size() ? coming : files[index];
      const bool is_first_of_number = index == 0 || files[index - 1].number != file.number;
      const Place first{file.number, is_first_of_number ? 0 : 1};
      const Place last = file.is_snapshot ? first : Place{file.last_number, UINT64_MAX};
      const Place far_end = is_reversed_ ? first : last;
      if (!IsAhead(far_end)) continue;
      if (is_first_of_number) FindGap(file);
      if (!file.is_snapshot) GCS_RETURN_IF_ERROR(FindEvents(file));
      if (is_reversed_) std::ranges::reverse(found_);
      for (auto& [place, event] : found_) *reply.add_events() = std::move(event);
      const Place reached = is_cut_short_ ? found_.back().first : far_end;
      room_ -= found_.size();
      found_.clear();
      if (is_cut_short_ || room_ == 0 || bytes_ >= kPageBytes || looked_at_ >= kMostBytesLookedAt) {
        reply.mutable_page()->set_next_token(BigEndian(reached.first) + BigEndian(reached.second));
        break;
      }
    }
    return absl::OkStatus();
  }

 private:
  bool IsAhead(Place place) const {
    return !after_ || (is_reversed_ ? place < *after_ : place > *after_);
  }

  bool Overlaps(int64_t first_ms, int64_t last_ms, Revision first, Revision last) const {
    const v1::Instant& until = filter_.until();
    return last_ms >= filter_.since().time_ms() && last >= filter_.since().revision() &&
           (!until.has_time_ms() || first_ms <= until.time_ms()) &&
           (!until.has_revision() || first <= until.revision());
  }

  // Files are read forward. So in reverse, later events push the earlier ones out of the page.
  void Keep(Place place, v1::HistoryEvent event) {
    if (!IsAhead(place) || (is_cut_short_ && !is_reversed_)) return;
    bytes_ += event.ByteSizeLong();
    found_.emplace_back(place, std::move(event));
    while (found_.size() > room_ || (found_.size() > 1 && bytes_ > kPageBytes)) {
      bytes_ -= (is_reversed_ ? found_.front() : found_.back()).second.ByteSizeLong();
      is_reversed_ ? found_.pop_front() : found_.pop_back();
      is_cut_short_ = true;
    }
  }

  void FindGap(const File& file) {
    const auto gap = std::ranges::find(catalog_.gaps(), file.number, &Gap::number);
    if (gap != catalog_.gaps().end() &&
        Overlaps(gap->start_ms, gap->end_ms, gap->revision, file.first_revision)) {
      Keep({file.number, 0}, EventOf(*gap, gap->reason()));
    }
  }

  absl::Status FindEvents(const File& file) {
    if (!Overlaps(file.first_ms, file.last_ms, file.first_revision, file.last_revision))
      return absl::OkStatus();
    absl::Status status = archive_.Read(file, [&](const Frame& frame) {
      looked_at_ += frame.entries.size();
      Place place{frame.number, 0};
      return frame.ForEach([&](const Entry& entry) {
        ++place.second;
        if (!IsAhead(place)) return !is_reversed_;
        if (auto event = picker_.Pick(entry)) Keep(place, *std::move(event));
        return is_reversed_ || !is_cut_short_;
      });
    });
    if (!absl::IsDataLoss(status)) return status;
    Keep({file.last_number, UINT64_MAX},
         EventOf({Break::kNone, file.first_ms, file.last_ms, file.first_revision},
                 status.message()));
    return absl::OkStatus();
  }

  const Archive& archive_;
  const Catalog& catalog_;
  const v1::HistoryFilter& filter_;
  const EventPicker picker_;
  const bool is_reversed_;
  std::optional<Place> after_;

  size_t room_;
  size_t bytes_ = 0;
  size_t looked_at_ = 0;
  // In the file that is being read, and whether that has more.
  std::deque<std::pair<Place, v1::HistoryEvent>> found_;
  bool is_cut_short_ = false;
};

}  // namespace

absl::Status ListEvents(const Archive& archive, const Catalog& catalog,
                        const v1::ListHistoryEventsRequest& request,
                        const access::Identity* identity, v1::ListHistoryEventsReply& reply) {
  const v1::HistoryFilter& filter = request.filter();
  GCS_RETURN_IF_ERROR(control::CheckName("the namespace", filter.namespace_()));
  GCS_RETURN_IF_ERROR(control::CheckSize("the key", filter.key().size(), kMaxKeyBytes));
  if (identity != nullptr && !filter.key().empty() &&
      !identity->May(access::Use::kRead, access::Kind::kKeys, filter.namespace_())) {
    return Error(absl::StatusCode::kPermissionDenied, "identity ", Quoted(identity->name),
                 " may not read keys in the namespace ", Quoted(filter.namespace_()));
  }
  const absl::string_view token = request.page().token();
  std::optional<Place> after;
  if (token.size() == 2 * sizeof(uint64_t)) {
    after = {FromBigEndian(token), FromBigEndian(token.substr(sizeof(uint64_t)))};
  } else if (!token.empty()) {
    return Invalid("the page's token is none that the timeline has given");
  }
  return PageReader(archive, catalog, request, identity).Read(after, reply);
}

v1::HistoryGap Describe(const Gap& gap) {
  v1::HistoryGap described;
  described.set_start_time_ms(gap.start_ms);
  described.set_end_time_ms(gap.end_ms);
  described.set_lacks_changes(gap.lacks_changes());
  described.set_reason(gap.reason());
  return described;
}

}  // namespace gcs::history
