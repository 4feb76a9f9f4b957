#include "cli/output/text.h"

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/limits.h"
#include "base/quantities.h"
#include "base/terminal_text.h"

namespace gcs::cli {
namespace {

bool IsBlank(const Json& value) {
  if (!value.is_string()) return value.empty() || value == false || value == 0;
  const auto& text = value.get_ref<const std::string&>();
  return text.empty() || text == "UNSPECIFIED";
}

size_t Width(const std::string& text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::string ToText(absl::string_view name, const Json& value) {
  if (value.is_string()) {
    const bool is_prose = name == "message" || name == "error" || absl::EndsWith(name, "detail");
    const auto& stored = value.get_ref<const std::string&>();
    const std::string text = is_prose ? WithoutColours(stored) : stored;
    return EscapeControls(text) == text ? text : Json(text).dump(-1, ' ', /*ensure_ascii=*/true);
  }
  if (value.is_number_integer() && absl::EndsWith(name, "time_ms")) {
    if (value == 0) return "";
    return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::FromUnixMillis(value.get<int64_t>()),
                            absl::UTCTimeZone());
  }
  if (value.is_number_float()) return FormatResource(name, value.get<double>());
  if (value.is_primitive()) return value.is_null() ? "" : value.dump();
  std::vector<std::string> parts;
  for (const auto& item : value.items()) {
    const bool is_quantity = item.value().is_number_float() || item.key() == "index";
    if (!is_quantity && IsBlank(item.value())) continue;
    const std::string text = ToText(item.key(), item.value());
    parts.push_back(value.is_object() ? absl::StrCat(ToText("", item.key()), "=", text) : text);
  }
  return absl::StrJoin(parts,
                       value.is_array() && !value.empty() && value[0].is_object() ? "; " : ",");
}

void ShortenIds(const std::vector<std::string*>& ids) {
  constexpr size_t kLeastDigits = 12;
  std::set<absl::string_view> sorted;
  for (const std::string* id : ids) {
    if (absl::StartsWith(*id, "0x")) sorted.insert(*id);
  }
  size_t length = 2 + kLeastDigits;
  absl::string_view previous;
  for (const absl::string_view id : sorted) {
    const size_t shared = std::ranges::mismatch(id, previous).in1 - id.begin();
    length = std::max(length, shared + 2 - shared % 2);
    previous = id;
  }
  for (std::string* id : ids) {
    if (absl::StartsWith(*id, "0x")) id->resize(std::min(id->size(), length));
  }
}

std::string Aligned(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths(rows.empty() ? 0 : rows[0].size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], Width(row[i]));
  }
  std::string table;
  for (const auto& row : rows) {
    for (size_t i = 0; i + 1 < row.size(); ++i) {
      table.append(row[i]).append(widths[i] - Width(row[i]) + 2, ' ');
    }
    absl::StrAppend(&table, row.back(), "\n");
  }
  return table;
}

}  // namespace gcs::cli
