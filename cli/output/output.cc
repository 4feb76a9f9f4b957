#include "cli/output/output.h"

#include <unistd.h>

#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "base/quantities.h"
#include "base/terminal_text.h"
#include "cli/output/text.h"

namespace gcs::cli {
namespace {

using gcs::ToJson;
using google::protobuf::Message;
using Form = Output::Form;

constexpr size_t kMaxCellBytes = 60;

void PrintJson(const Json& json) { std::cout << EscapeControls(json.dump()) << '\n' << std::flush; }

bool IsTime(absl::string_view field) { return absl::EndsWith(field, "time_ms"); }

std::string AgeOf(const Json& time, absl::Time now) {
  return FormatAge(now - absl::FromUnixMillis(time.get<int64_t>()));
}

std::string TitleOf(const Column& column) {
  if (!column.title.empty()) return column.title;
  const absl::string_view name = column.field;
  return absl::AsciiStrToUpper(absl::StripSuffix(name.substr(name.rfind('.') + 1), "_ms"));
}

Json ToJson(const Output::Fields& fields) {
  Json object = Json::object();
  for (const auto& [name, value] : fields) {
    object[name] = std::visit([](const auto& held) { return Json(held); }, value);
  }
  return object;
}

Json ToJson(const Message* record) { return ToJson(*record); }

template <typename Item>
std::vector<std::string> Cells(const Item& item, const Columns& columns, Form form,
                               absl::Time now) {
  const Json whole = ToJson(item);
  std::vector<std::string> cells;
  for (const Column& column : columns) {
    if constexpr (std::is_pointer_v<Item>) {
      if (column.compute) {
        const std::string text = EscapeControls(column.compute(*item, now));
        cells.push_back(text.empty() ? "-" : text);
        continue;
      }
    }
    const Json* value = &whole;
    for (const absl::string_view step : absl::StrSplit(column.field, '.')) {
      if (!value->is_null()) value = &value->at(std::string(step));
    }
    std::string text = *value == "UNSPECIFIED" ? "" : ToText(column.field, *value);
    if (!text.empty() && IsTime(column.field) && !column.title.empty()) {
      text = AgeOf(*value, now) + (column.title == "AGE" ? "" : " ago");
    }
    // An id has to be whole to be of use.
    const bool may_be_cut = form == Form::kTable && !cells.empty() && !column.is_id();
    if (may_be_cut && text.size() > kMaxCellBytes) {
      size_t end = kMaxCellBytes;
      while ((text[end] & 0xC0) == 0x80) --end;
      text = text.substr(0, end) + "...";
    }
    cells.push_back(text.empty() ? "-" : text);
  }
  return cells;
}

void PrintObject(const Json& object, Form form, absl::Time now) {
  if (form == Form::kJson) {
    PrintJson(object);
    return;
  }
  std::vector<std::vector<std::string>> rows;
  for (const auto& item : object.items()) {
    if (item.value().empty() || item.value() == "UNSPECIFIED") continue;
    std::string text = ToText(item.key(), item.value());
    if (text.empty()) continue;
    absl::string_view name = item.key();
    if (IsTime(name)) {
      name = absl::StripSuffix(name, "_ms");
      absl::StrAppend(&text, " (", AgeOf(item.value(), now), " ago)");
    }
    rows.push_back({absl::StrCat(name, ":"), std::move(text)});
  }
  std::cout << Aligned(rows);
}

template <typename Items>
void PrintItems(const Items& items, const Columns& columns, Form form, absl::Time now) {
  if (form == Form::kJson) {
    Json all = Json::array();
    for (const auto& item : items) all.push_back(ToJson(item));
    PrintJson(all);
    return;
  }
  std::vector<std::vector<std::string>> rows(1);
  for (const Column& column : columns) rows[0].push_back(TitleOf(column));
  for (const auto& item : items) rows.push_back(Cells(item, columns, form, now));
  for (size_t i = 0; i < columns.size(); ++i) {
    if (form == Form::kWide || !columns[i].is_id()) continue;
    std::vector<std::string*> ids;
    ids.reserve(rows.size());
    for (std::vector<std::string>& row : rows) ids.push_back(&row[i]);
    ShortenIds(ids);
  }
  std::cout << Aligned(rows);
}

}  // namespace

void WriteWarning(absl::string_view line) {
  std::cerr << "gcsctl: " << EscapeControls(line) << '\n';
}

absl::Time Output::now() const { return instant_.value_or(absl::Now()); }

void Output::PrintResult(const Fields& fields) const { PrintObject(ToJson(fields), form_, now()); }

void Output::PrintResults(const std::vector<Fields>& rows, const Columns& columns) const {
  PrintItems(rows, columns, form_, now());
}

void Output::PrintRecord(const Message& record) const { PrintObject(ToJson(record), form_, now()); }

void Output::PrintExplained(const Message& record, const std::vector<std::string>& lines,
                            const std::string& summary) const {
  Json fields = ToJson(record);
  if (json()) {
    Json all = {{"explanation", lines}, {"record", std::move(fields)}};
    if (!summary.empty()) all["summary"] = Json::parse(summary);
    PrintJson(all);
    return;
  }
  for (const std::string& line : lines) std::cout << EscapeControls(line, "\n\t") << '\n';
  std::cout << '\n';
  // These are for programs, and can be long.
  for (const char* name : {"payload", "grant", "events", "spans"}) fields.erase(name);
  for (const auto& item : fields.items()) {
    if (item.value() == 0 || item.value() == false) item.value() = nullptr;
  }
  PrintObject(fields, form_, now());
}

void Output::PrintContent(const Message& record, const std::string& content) const {
  if (json()) {
    PrintRecord(record);
  } else if (isatty(STDOUT_FILENO) == 0) {
    std::cout << content;
  } else {
    std::cout << EscapeControls(absl::StripSuffix(content, "\n"), "\n\t") << '\n';
  }
}

void Output::PrintMessages(const std::vector<const Message*>& records,
                           const Columns& columns) const {
  PrintItems(records, columns, form_, now());
}

void Output::PrintAnyChange(const Change<const Message*>& change, const Columns& columns) const {
  constexpr const char* kTypes[] = {"PUT", "DELETE", "GAP", "SYNCED"};
  const char* type = kTypes[static_cast<int>(change.type)];
  const bool has_record = change.type == ChangeType::kPut || change.type == ChangeType::kDelete;
  if (json()) {
    const std::optional<v1::Cursor>& at = change.cursor;
    PrintJson(
        {{"type", type},
         {"revision", change.revision},
         {"cursor", at ? Json(absl::StrCat(at->history_id(), ":", at->revision(), ":", at->index()))
                       : Json()},
         {"missed", change.missed},
         {"record", has_record ? ToJson(*change.record) : Json()}});
    return;
  }
  std::cout << type;
  if (has_record) {
    std::cout << "  " << absl::StrJoin(Cells(change.record, columns, Form::kWide, now()), "  ");
  }
  if (change.missed != 0) std::cout << "  missed " << change.missed;
  std::cout << '\n' << std::flush;
}

}  // namespace gcs::cli
