#include "cli/selection.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/bytes.h"
#include "cli/arguments.h"
#include "proto/enums.h"
#include "proto/json.h"

namespace gcs::cli {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

absl::StatusOr<const FieldDescriptor*> FindField(const Descriptor& type, const std::string& name) {
  if (const FieldDescriptor* field = type.FindFieldByName(name)) return field;
  std::string names;
  for (int i = 0; i < type.field_count(); ++i) {
    absl::StrAppend(&names, i > 0 ? ", " : "", type.field(i)->name());
  }
  return Invalid(Quoted(name), " is not one of ", names);
}

// A list holds a value if any of its items does, and what is absent equals the empty text.
bool Holds(const Json& json, absl::Span<const std::string> path, const std::string& value) {
  if (json.is_array() && !json.empty()) {
    return std::ranges::any_of(json, [&](const Json& item) { return Holds(item, path, value); });
  }
  if (json.empty() || (!path.empty() && !json.contains(path[0]))) return value.empty();
  if (!path.empty()) return Holds(json[path[0]], path.subspan(1), value);
  double number = 0;
  if (json.is_number_float()) return absl::SimpleAtod(value, &number) && json == number;
  return json.is_string() ? json == value : json.dump() == value;
}

}  // namespace

Command Selection::AddOptions(Command command, const Descriptor& type) {
  return command
      .Repeated("--where", "FIELD=VALUE or FIELD!=VALUE, as `-o json` has them; a.b for b within a",
                [this, &type](const std::string& text) { return AddCondition(text, type); })
      .Optional("--limit", "The most to list", Into(limit_));
}

absl::Status Selection::AddCondition(const std::string& text, const Descriptor& type) {
  const size_t equals = text.find('=');
  if (equals == text.npos) return Invalid("write FIELD=VALUE or FIELD!=VALUE");
  absl::string_view rest = absl::string_view(text).substr(0, equals);
  Condition condition{{}, text.substr(equals + 1), absl::ConsumeSuffix(&rest, "!")};
  const FieldDescriptor* field = nullptr;
  for (const Descriptor* within = &type; within != nullptr; within = field->message_type()) {
    const std::pair<std::string, absl::string_view> parts =
        absl::StrSplit(rest, absl::MaxSplits('.', 1));
    GCS_ASSIGN_OR_RETURN(field, FindField(*within, parts.first));
    condition.path.push_back(parts.first);
    rest = parts.second;
    if (field->is_map()) break;
  }
  if (field->is_map() == rest.empty()) {
    return Invalid(field->name(), field->is_map() ? " needs a key after a dot" : " has no parts");
  }
  if (field->is_map()) condition.path.emplace_back(rest);
  if (field->enum_type() != nullptr) {
    GCS_ASSIGN_OR_RETURN(const int number, ParseEnum(field->enum_type(), condition.value));
    condition.value = ShortName(field->enum_type(), number);
  }
  conditions_.push_back(std::move(condition));
  return absl::OkStatus();
}

bool Selection::Matches(const google::protobuf::Message& record) const {
  if (conditions_.empty()) return true;
  const Json json = ToJson(record);
  return std::ranges::all_of(conditions_, [&](const Condition& condition) {
    return Holds(json, condition.path, condition.value) != condition.is_negated;
  });
}

}  // namespace gcs::cli
