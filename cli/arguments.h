#pragma once

#include <google/protobuf/generated_enum_reflection.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/command_line.h"
#include "base/status.h"
#include "gcs/v1/common.pb.h"

// Parsers for gcsctl's arguments.
namespace gcs::cli {

// An id or key: text, or 0x and hex digits.
Command::Parser IntoId(std::string& id);
Command::Parser IntoIds(std::vector<std::string>& ids);
// The content of a file, or of standard input for "-".
Command::Parser IntoContent(std::optional<std::string>& content);
// For two arguments that set the same `value`.
Command::Parser OnlyOnce(const std::optional<std::string>& value, Command::Parser parse);
// As `watch -o json` prints it.
Command::Parser IntoCursor(std::optional<v1::Cursor>& cursor);

absl::StatusOr<int> ParseEnum(const google::protobuf::EnumDescriptor* type, absl::string_view text);
// The choices, for a help text.
std::string ChoicesOf(const google::protobuf::EnumDescriptor* type);

template <typename Enum>
std::string Choices() {
  return ChoicesOf(google::protobuf::GetEnumDescriptor<Enum>());
}

template <typename Enum>
Command::Parser IntoEnum(Enum& target) {
  return [&target](const std::string& text) {
    GCS_ASSIGN_OR_RETURN(const int value,
                         ParseEnum(google::protobuf::GetEnumDescriptor<Enum>(), text));
    target = static_cast<Enum>(value);
    return absl::OkStatus();
  };
}

template <typename T>
Command::Parser IntoOptional(std::optional<T>& target) {
  return [&target](const std::string& text) { return ParseValue(text, target.emplace()); };
}

inline Command::Parser IntoList(std::vector<std::string>& list) {
  return [&list](const std::string& text) { return ParseValue(text, list.emplace_back()); };
}

// NAME=VALUE, into any kind of map.
template <typename Map>
Command::Parser IntoMap(Map& map,
                        absl::StatusOr<std::string> (*decode_name)(absl::string_view) = nullptr) {
  return [&map, decode_name](const std::string& text) {
    const size_t equals = text.find('=');
    if (equals == text.npos) return Invalid("write NAME=VALUE");
    std::string name = text.substr(0, equals);
    if (decode_name != nullptr) {
      GCS_ASSIGN_OR_RETURN(name, decode_name(name));
    }
    return ParseValue(text.substr(equals + 1), map[name]);
  };
}

}  // namespace gcs::cli
