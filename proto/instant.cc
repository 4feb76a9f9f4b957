#include "proto/instant.h"

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/quantities.h"
#include "base/status.h"

namespace gcs {
namespace {

// absl would also take "infinite-past" and the like.
std::optional<absl::Time> ParseDate(absl::string_view text, absl::TimeZone zone) {
  if (text.empty() || !absl::ascii_isdigit(text[0])) return std::nullopt;
  for (const char* clock : {"", "%ET%H:%M", "%ET%H:%M:%E*S", " %H:%M", " %H:%M:%E*S"}) {
    for (const char* offset : {"", " %Ez"}) {
      absl::Time time;
      if (absl::ParseTime(absl::StrCat("%E4Y-%m-%d", clock, offset), text, zone, &time, nullptr))
        return time;
    }
  }
  return std::nullopt;
}

std::optional<absl::Time> ParseClock(absl::string_view text, absl::Time now, absl::TimeZone zone) {
  // With an offset of its own, it may already be tomorrow.
  for (const int day : {1, 0, -1, -2}) {
    const std::string date = absl::FormatCivilTime(absl::ToCivilDay(now, zone) + day);
    const std::optional<absl::Time> time = ParseDate(absl::StrCat(date, " ", text), zone);
    if (time && *time <= now) return time;
  }
  return std::nullopt;
}

std::optional<absl::Time> ParseTime(absl::string_view text, absl::Time now, absl::TimeZone zone) {
  if (text == "now") return now;
  if (absl::ConsumeSuffix(&text, " UTC")) zone = absl::UTCTimeZone();
  if (absl::ConsumeSuffix(&text, " ago") || absl::ConsumePrefix(&text, "-")) {
    const std::optional<absl::Duration> span = ParseSpan(text);
    return span ? std::optional(now - *span) : std::nullopt;
  }
  for (const auto& [word, sign] :
       {std::pair<absl::string_view, int>{" before ", -1}, {" after ", 1}}) {
    const size_t at = text.find(word);
    if (at == text.npos) continue;
    const std::optional<absl::Duration> span = ParseSpan(text.substr(0, at));
    const auto base = span ? ParseTime(text.substr(at + word.size()), now, zone) : std::nullopt;
    return base ? std::optional(*base + sign * *span) : std::nullopt;
  }
  const std::optional<absl::Time> date = ParseDate(text, zone);
  return date || text.find(':') > 2 ? date : ParseClock(text, now, zone);
}

}  // namespace

absl::StatusOr<v1::Instant> ParseInstant(absl::string_view text, absl::Time now,
                                         absl::TimeZone zone) {
  constexpr size_t kMaxBytes = 200;
  text = absl::StripAsciiWhitespace(text);
  if (uint64_t revision = 0;
      std::ranges::all_of(text, absl::ascii_isdigit) && absl::SimpleAtoi(text, &revision)) {
    v1::Instant instant;
    instant.set_revision(revision);
    return instant;
  }
  const auto time = text.size() <= kMaxBytes ? ParseTime(text, now, zone) : std::nullopt;
  if (!time) return Invalid("that is no time; use ", kInstantForms);
  return AtTime(absl::ToUnixMillis(*time));
}

std::string FormatTimeMs(int64_t time_ms) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::FromUnixMillis(time_ms),
                          absl::UTCTimeZone());
}

std::string Describe(const v1::Instant& instant) {
  if (instant.has_revision()) return absl::StrCat("revision ", instant.revision());
  return instant.has_time_ms() ? FormatTimeMs(instant.time_ms()) : "the end of the history";
}

}  // namespace gcs
