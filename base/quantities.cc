#include "base/quantities.h"

#include <cmath>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "base/limits.h"

namespace gcs {
namespace {

// Takes the leading characters that fit, and the spaces after them.
absl::string_view ConsumeWhile(absl::string_view& text, bool (*fits)(unsigned char)) {
  size_t size = 0;
  while (size < text.size() && fits(text[size])) ++size;
  const absl::string_view taken = text.substr(0, size);
  text = absl::StripLeadingAsciiWhitespace(text.substr(size));
  return taken;
}

bool IsInNumber(unsigned char letter) { return absl::ascii_isdigit(letter) || letter == '.'; }

absl::string_view ShortUnit(absl::string_view unit) {
  for (const absl::string_view word : {"sec", "second", "min", "minute", "hour", "day", "week"}) {
    if (absl::StripSuffix(unit, "s") == word) return word.substr(0, 1);
  }
  return unit;
}

}  // namespace

std::optional<uint64_t> ParseBytes(absl::string_view text) {
  if (uint64_t bytes = 0; absl::SimpleAtoi(text, &bytes)) return bytes;
  double number = 0;
  text = absl::StripAsciiWhitespace(text);
  if (!absl::SimpleAtod(ConsumeWhile(text, IsInNumber), &number)) return std::nullopt;
  const std::string lower = absl::AsciiStrToLower(text);
  absl::string_view unit = absl::StripSuffix(lower, "b");
  const double base = absl::ConsumeSuffix(&unit, "i") ? 1024 : 1000;
  const size_t prefix = unit.size() == 1 ? absl::string_view("kmgt").find(unit) : unit.npos;
  if (prefix == unit.npos && lower != "b") return std::nullopt;
  if (prefix != unit.npos) number *= std::pow(base, prefix + 1);
  return number < 0x1p63 ? std::optional<uint64_t>(std::llround(number)) : std::nullopt;
}

std::optional<absl::Duration> ParseSpan(absl::string_view text) {
  text = absl::StripPrefix(absl::StripAsciiWhitespace(text), "+");
  absl::Duration total;
  do {
    const absl::string_view number = ConsumeWhile(text, IsInNumber);
    const absl::string_view unit = ShortUnit(ConsumeWhile(text, absl::ascii_isalpha));
    const int hours = unit == "d" ? 24 : unit == "w" ? 7 * 24 : 0;
    const std::string known = hours != 0 ? "h" : std::string(unit);
    absl::Duration part;
    if (number.empty() || unit.empty() || !absl::ParseDuration(std::string(number) + known, &part))
      return std::nullopt;
    total += hours != 0 ? part * hours : part;
  } while (!text.empty());
  return total == absl::InfiniteDuration() ? std::nullopt : std::optional(total);
}

std::string FormatAge(absl::Duration age) {
  constexpr std::pair<int64_t, const char*> kUnits[] = {
      {86400, "d"}, {3600, "h"}, {60, "m"}, {1, "s"}};
  const int64_t seconds = absl::ToInt64Seconds(age);
  for (size_t i = 0; i + 1 < std::size(kUnits); ++i) {
    const auto [large, name] = kUnits[i];
    if (seconds < large) continue;
    const int64_t rest = seconds % large / kUnits[i + 1].first;
    return absl::StrCat(seconds / large, name,
                        rest == 0 ? "" : absl::StrCat(rest, kUnits[i + 1].second));
  }
  return absl::StrCat(std::max<int64_t>(seconds, 0), "s");
}

std::string FormatSpan(absl::Duration span) {
  if (span >= absl::Minutes(1)) return FormatAge(span);
  const absl::Duration unit = absl::Milliseconds(span < absl::Seconds(1) ? 1 : 100);
  return span < unit ? "0s" : absl::FormatDuration(absl::Trunc(span, unit));
}

std::string FormatResource(absl::string_view name, double quantity) {
  if (!absl::EndsWith(name, "memory") || quantity < kMiB) return absl::StrFormat("%.15g", quantity);
  const double mebibytes = quantity / kMiB;
  return mebibytes < 1024 ? absl::StrFormat("%.4gMiB", mebibytes)
                          : absl::StrFormat("%.4gGiB", mebibytes / 1024);
}

}  // namespace gcs
