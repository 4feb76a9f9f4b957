#include "cli/output.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/bytes.h"
#include "proto/enums.h"

namespace gcs::cli {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using Json = nlohmann::ordered_json;

constexpr size_t kMaxCellBytes = 120;

Json ToJson(const Message& message);

// An index of -1 stands for a field that is not repeated.
Json ValueToJson(const Message& message, const FieldDescriptor* field, int index) {
  const google::protobuf::Reflection& fields = *message.GetReflection();
#define GCS_FIELD(Type) \
  (index < 0 ? fields.Get##Type(message, field) : fields.GetRepeated##Type(message, field, index))
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return GCS_FIELD(Int32);
    case FieldDescriptor::CPPTYPE_INT64:
      return GCS_FIELD(Int64);
    case FieldDescriptor::CPPTYPE_UINT32:
      return GCS_FIELD(UInt32);
    case FieldDescriptor::CPPTYPE_UINT64:
      return GCS_FIELD(UInt64);
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return GCS_FIELD(Double);
    case FieldDescriptor::CPPTYPE_FLOAT:
      return GCS_FIELD(Float);
    case FieldDescriptor::CPPTYPE_BOOL:
      return GCS_FIELD(Bool);
    case FieldDescriptor::CPPTYPE_ENUM:
      return ShortName(field->enum_type(), GCS_FIELD(EnumValue));
    case FieldDescriptor::CPPTYPE_STRING:
      return field->type() == FieldDescriptor::TYPE_BYTES ? Printable(GCS_FIELD(String))
                                                          : GCS_FIELD(String);
    case FieldDescriptor::CPPTYPE_MESSAGE:
      if (index < 0 && !fields.HasField(message, field)) return nullptr;
      return ToJson(GCS_FIELD(Message));
  }
#undef GCS_FIELD
  return nullptr;
}

Json FieldToJson(const Message& message, const FieldDescriptor* field) {
  if (!field->is_repeated()) return ValueToJson(message, field, -1);
  Json items = Json::array();
  for (int i = 0; i < message.GetReflection()->FieldSize(message, field); ++i) {
    items.push_back(ValueToJson(message, field, i));
  }
  if (!field->is_map()) return items;
  std::map<std::string, Json> sorted;
  for (const Json& entry : items) sorted[entry["key"]] = entry["value"];
  return sorted;
}

Json ToJson(const Message& message) {
  Json object = Json::object();
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    object[type.field(i)->name()] = FieldToJson(message, type.field(i));
  }
  return object;
}

void PrintJson(const Json& json) { std::cout << json.dump() << '\n' << std::flush; }

bool IsBlank(const Json& value) {
  if (!value.is_string()) return value.empty() || value == false;
  const auto& text = value.get_ref<const std::string&>();
  return text.empty() || text == "UNSPECIFIED";
}

std::string ToText(absl::string_view name, const Json& value) {
  if (value.is_string()) {
    const auto& text = value.get_ref<const std::string&>();
    const bool is_safe = Printable(absl::StrCat(" ", text)).size() == text.size() + 1;
    return is_safe ? text : value.dump(-1, ' ', /*ensure_ascii=*/true);
  }
  if (value.is_number_integer() && absl::EndsWith(name, "time_ms")) {
    if (value == 0) return "";
    return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::FromUnixMillis(value.get<int64_t>()),
                            absl::UTCTimeZone());
  }
  if (value.is_number_float()) return absl::StrCat(value.get<double>());
  if (value.is_primitive()) return value.is_null() ? "" : value.dump();
  std::vector<std::string> parts;
  for (const auto& item : value.items()) {
    if (IsBlank(item.value())) continue;
    const std::string text = ToText(item.key(), item.value());
    parts.push_back(value.is_object() ? absl::StrCat(ToText("", item.key()), "=", text) : text);
  }
  return absl::StrJoin(parts,
                       value.is_array() && !value.empty() && value[0].is_object() ? "; " : ",");
}

std::vector<std::string> Cells(const Json& whole, const Columns& columns) {
  std::vector<std::string> cells;
  for (const std::string& column : columns) {
    const Json* value = &whole;
    for (const absl::string_view step : absl::StrSplit(column, '.')) {
      if (!value->is_null()) value = &value->at(std::string(step));
    }
    std::string text = ToText(column, *value);
    // The first column is the id, which has to be whole to be of use.
    if (!cells.empty() && text.size() > kMaxCellBytes) {
      size_t end = kMaxCellBytes;
      while ((text[end] & 0xC0) == 0x80) --end;
      text = text.substr(0, end) + "...";
    }
    cells.push_back(text.empty() ? "-" : text);
  }
  return cells;
}

void PrintTable(const std::vector<std::vector<std::string>>& rows) {
  const auto width = [](const std::string& text) -> size_t {
    return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
  };
  std::vector<size_t> widths(rows.empty() ? 0 : rows[0].size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width(row[i]));
  }
  for (const auto& row : rows) {
    for (size_t i = 0; i + 1 < row.size(); ++i) {
      std::cout << row[i] << std::string(widths[i] - width(row[i]) + 2, ' ');
    }
    std::cout << row.back() << '\n';
  }
}

void PrintObject(const Json& object, bool as_json) {
  if (as_json) {
    PrintJson(object);
    return;
  }
  std::vector<std::vector<std::string>> rows;
  for (const auto& item : object.items()) {
    if (item.value().empty() || item.value() == "UNSPECIFIED") continue;
    std::string text = ToText(item.key(), item.value());
    if (!text.empty()) rows.push_back({item.key() + ":", std::move(text)});
  }
  PrintTable(rows);
}

Json ToJson(const Output::Fields& fields) {
  Json object = Json::object();
  for (const auto& [name, value] : fields) {
    object[name] = std::visit([](const auto& held) { return Json(held); }, value);
  }
  return object;
}

Json ToJson(const Message* record) { return ToJson(*record); }

template <typename Items>
void PrintItems(const Items& items, const Columns& columns, bool as_json) {
  if (as_json) {
    Json all = Json::array();
    for (const auto& item : items) all.push_back(ToJson(item));
    PrintJson(all);
    return;
  }
  std::vector<std::vector<std::string>> rows(1);
  for (const std::string& column : columns) {
    const absl::string_view name = absl::string_view(column).substr(column.rfind('.') + 1);
    const bool is_time = absl::EndsWith(name, "time_ms");
    rows[0].push_back(absl::AsciiStrToUpper(name.substr(0, name.size() - (is_time ? 3 : 0))));
  }
  for (const auto& item : items) rows.push_back(Cells(ToJson(item), columns));
  PrintTable(rows);
}

}  // namespace

void Output::PrintResult(const Fields& fields) const { PrintObject(ToJson(fields), json_); }

void Output::PrintResults(const std::vector<Fields>& rows, const Columns& columns) const {
  PrintItems(rows, columns, json_);
}

void Output::PrintRecord(const Message& record) const { PrintObject(ToJson(record), json_); }

void Output::PrintContent(const Message& record, const std::string& content) const {
  if (json_) {
    PrintRecord(record);
    return;
  }
  std::cout << content;
  if (isatty(STDOUT_FILENO) != 0 && !absl::EndsWith(content, "\n")) std::cout << '\n';
}

void Output::PrintMessages(const std::vector<const Message*>& records,
                           const Columns& columns) const {
  PrintItems(records, columns, json_);
}

void Output::PrintAnyChange(const Change<const Message*>& change, const Columns& columns) const {
  constexpr const char* kTypes[] = {"PUT", "DELETE", "GAP", "SYNCED"};
  const char* type = kTypes[static_cast<int>(change.type)];
  const bool has_record = change.type == ChangeType::kPut || change.type == ChangeType::kDelete;
  if (json_) {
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
  if (has_record) std::cout << "  " << absl::StrJoin(Cells(ToJson(change.record), columns), "  ");
  if (change.missed != 0) std::cout << "  missed " << change.missed;
  std::cout << '\n' << std::flush;
}

}  // namespace gcs::cli
