#include "server/http/page_data.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "proto/instant.h"
#include "server/app/core.h"
#include "server/http/report.h"
#include "server/http/search.h"

namespace gcs::http {
namespace {

constexpr size_t kNamespacesPerPage = 25;
// They are searched on the loop.
constexpr int kNamespacesPerSearch = 2000;

}  // namespace

absl::StatusOr<When> Query::Instant(const std::string& name) const {
  const std::string text = (*this)[name];
  if (text.empty()) return When();
  absl::TimeZone zone = absl::UTCTimeZone();
  if (int32_t seconds = 0; absl::SimpleAtoi((*this)["utc_offset"], &seconds))
    zone = absl::FixedTimeZone(seconds);
  return ParseInstant(text, absl::Now(), zone);
}

absl::StatusOr<When> Query::ShownInstant() const {
  GCS_ASSIGN_OR_RETURN(When when, Instant("at"));
  return when ? when : inspector.latest();
}

absl::StatusOr<Json> Overview(const Query& query) {
  GCS_ASSIGN_OR_RETURN(const When when, query.ShownInstant());
  GCS_ASSIGN_OR_RETURN(Report report, Report::Take(query.inspector, when));
  report.status.clear_subscribers();
  std::array<uint64_t, Histogram::kBuckets> calls{};
  for (const auto& [method, tally] : report.calls) {
    // These wait for something to happen, by design.
    const bool is_long = absl::EndsWith(method, "Poll") || absl::EndsWith(method, "CreateActor") ||
                         absl::EndsWith(method, "UntilReady");
    for (size_t i = 0; i < calls.size() && !is_long; ++i) calls[i] += tally.microseconds.counts[i];
  }
  return Json{{"status", ToJson(report.status)},
              {"states", report.states},
              {"calls_by_latency", calls},
              {"time_ms", absl::ToUnixMillis(report.time)},
              {"is_only_history", query.inspector.latest().has_value()}};
}

absl::StatusOr<Json> Namespaces(const Query& query) {
  GCS_ASSIGN_OR_RETURN(const When when, query.ShownInstant());
  const auto look = [search = Search(query["search"]),
                     from = query["after"]](const LoopInspector::ServerView& server) {
    const control::Usage::Amounts& all = server.core.tables().usage.by_namespace();
    Json records = Json::array();
    auto at = all.lower_bound(from);
    for (int left = kNamespacesPerSearch;
         at != all.end() && left > 0 && records.size() < kNamespacesPerPage; ++at, --left) {
      if (!search.Finds(at->first)) continue;
      records.push_back({{"name", at->first},
                         {"keys", at->second.keys},
                         {"key_bytes", at->second.key_bytes},
                         {"bytes", at->second.bytes}});
    }
    return std::tuple<Json>(Json{{"records", records}, {"next", at == all.end() ? "" : at->first}});
  };
  GCS_ASSIGN_OR_RETURN(const auto page, query.inspector.Through(look, when));
  return std::get<0>(page);
}

}  // namespace gcs::http
