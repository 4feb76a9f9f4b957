#include "cli/past.h"

#include <sstream>

#include "absl/time/clock.h"
#include "accessors/admin_accessor.h"
#include "accessors/await.h"
#include "cli/arguments.h"
#include "proto/instant.h"
#include "storage/blob/url_flag.h"

namespace gcs::cli {
namespace {

constexpr size_t kGapsShown = 3;

std::string Describe(const v1::HistoryGap& gap) {
  return absl::StrCat("from ", FormatTimeMs(gap.start_time_ms()), " to ",
                      FormatTimeMs(gap.end_time_ms()), ": ", gap.reason());
}

void WarnOfGaps(const v1::GetHistoryReply& reply) {
  if (reply.has_gap()) {
    Warn(reply.gap().lacks_changes() ? "that is in a gap, so the records are those from before it"
                                     : "that is in a gap",
         ", which is ", Describe(reply.gap()));
  }
  size_t others = 0;
  for (const v1::HistoryGap& gap : reply.history().gaps()) {
    const bool is_told = reply.has_gap() && gap.start_time_ms() == reply.gap().start_time_ms();
    if (gap.lacks_changes() && !is_told && ++others <= kGapsShown)
      Warn("the history has a gap ", Describe(gap));
  }
  if (others > kGapsShown) Warn("and ", others - kGapsShown, " more, which `gcsctl history` lists");
  if (reply.history().lacks_values()) Warn("the history was written without values");
}

}  // namespace

Command::Parser IntoInstant(v1::Instant& instant) {
  return [&instant](const std::string& text) {
    GCS_ASSIGN_OR_RETURN(instant, ParseInstant(text, absl::Now(), absl::LocalTimeZone()));
    return absl::OkStatus();
  };
}

void PastOptions::AddOptions(Command& root) {
  root.Optional("--at", absl::StrCat("Read the past: ", kInstantForms),
                [this](const std::string& text) { return IntoInstant(at_.emplace())(text); })
      .Optional("--history", "Read the history at this URL, and no server",
                blob::IntoUrl(history_));
}

absl::Status PastOptions::StartServer(Subprocess& server, ClientOptions& options) const {
  if (!history_) return absl::OkStatus();
  const absl::StatusOr<std::string> gcsd = FindGcsd();
  GCS_RETURN_IF_ERROR(Within("--history needs the program gcsd", gcsd.status()));
  GCS_ASSIGN_OR_RETURN(
      const std::string line,
      server.Start(*gcsd, {"gcsd", "--history-from=" + history_->ToString(), "--for-gcsctl"}));
  options.token_file.clear();
  options.tls = {};
  if (std::istringstream(line) >> options.address >> options.token) return absl::OkStatus();
  return absl::InternalError(*gcsd + " could not open the history");
}

absl::StatusOr<std::unique_ptr<Accessors>> PastOptions::Enter(Accessors& store,
                                                              Output& output) const {
  v1::GetHistoryRequest request;
  if (at_) *request.mutable_at() = *at_;
  GCS_ASSIGN_OR_RETURN(const auto reply, Await<v1::GetHistoryReply>([&](auto done) {
                         store.Admin().AsyncGetHistory(request, done);
                       }));
  const v1::History& history = reply.history();
  const int64_t time_ms = at_ ? reply.time_ms() : history.end_time_ms();
  Warn("as of ", FormatTimeMs(time_ms), ", revision ",
       at_ ? reply.revision() : history.end_revision());
  if (history_ && time_ms > history.end_time_ms())
    Warn("the history ends before that, at ", FormatTimeMs(history.end_time_ms()));
  WarnOfGaps(reply);
  output.set_now(absl::FromUnixMillis(time_ms));
  // The end is fixed too, since the history may grow between two pages of a listing.
  return store.At(at_.value_or(AtTime(time_ms)));
}

}  // namespace gcs::cli
