#include "gcs/v1/history.pb.h"
#include "server/app/core.h"
#include "server/history/entries.h"
#include "server/history/events.h"
#include "server/http/page_data.h"

namespace gcs::http {
namespace {

constexpr size_t kEventsPerPage = 50;
// Far more than a page, because the filter hides routine changes.
constexpr uint64_t kChangesLookedAt = 2000;

absl::StatusOr<v1::HistoryFilter> FilterOf(const Query& query) {
  v1::HistoryFilter filter;
  GCS_ASSIGN_OR_RETURN(const When since, query.Instant("since"));
  GCS_ASSIGN_OR_RETURN(const When until, query.Instant("until"));
  if (since) *filter.mutable_since() = *since;
  if (until) *filter.mutable_until() = *until;
  filter.set_about(query["about"]);
  filter.set_job(query["job"]);
  filter.set_everything(!query["all"].empty());
  if (!IsUtf8(filter.about()) || !IsUtf8(filter.job()))
    return Invalid("write a binary id in hex digits");
  return filter;
}

}  // namespace

absl::StatusOr<Json> History(const Query& query) {
  GCS_ASSIGN_OR_RETURN(const When when, query.Instant("at"));
  v1::GetHistoryRequest request;
  if (when) *request.mutable_at() = *when;
  v1::GetHistoryReply reply;
  GCS_RETURN_IF_ERROR(query.inspector.AskHistory(request, reply));
  return ToJson(reply);
}

absl::StatusOr<Json> Timeline(const Query& query) {
  v1::ListHistoryEventsRequest request;
  GCS_ASSIGN_OR_RETURN(*request.mutable_filter(), FilterOf(query));
  GCS_ASSIGN_OR_RETURN(*request.mutable_page()->mutable_token(), FromPrintable(query["after"]));
  request.mutable_page()->set_limit(kEventsPerPage);
  request.set_reverse(query["forward"].empty());
  v1::ListHistoryEventsReply reply;
  GCS_RETURN_IF_ERROR(query.inspector.AskHistory(request, reply));
  return Json{{"records", ToJson(reply)["events"]}, {"next", Printable(reply.page().next_token())}};
}

absl::StatusOr<Json> Changes(const Query& query) {
  GCS_ASSIGN_OR_RETURN(const v1::HistoryFilter filter, FilterOf(query));
  const auto look = [](const LoopInspector::ServerView& server) {
    std::vector<state::Change> newest_first;
    const state::ChangeLog* log = server.core.tables().log();
    for (uint64_t at = log == nullptr ? 0 : log->end();
         at > 0 && at > log->begin() && newest_first.size() < kChangesLookedAt; --at) {
      newest_first.push_back(log->at(at - 1));
    }
    return newest_first;
  };
  GCS_ASSIGN_OR_RETURN(const std::vector<state::Change> changes, query.inspector.Through(look));
  const history::EventPicker picker(filter, /*identity=*/nullptr);
  Json events = Json::array();
  for (auto change = changes.begin(); change != changes.end() && events.size() < kEventsPerPage;
       ++change) {
    const std::string writer = history::EncodeWriter(change->origin.writer.get());
    history::Entry entry = history::EntryOf(*change);
    entry.time_ms = change->origin.time_ms;
    entry.writer = writer;
    if (const auto event = picker.Pick(entry)) events.push_back(ToJson(*event));
  }
  return Json{{"records", events}, {"next", ""}};
}

}  // namespace gcs::http
