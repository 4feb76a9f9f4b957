#include "cli/arguments.h"

#include <iostream>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/bytes.h"
#include "base/files.h"
#include "proto/enums.h"

namespace gcs::cli {

Command::Parser IntoId(std::string& id) {
  return [&id](const std::string& text) {
    GCS_ASSIGN_OR_RETURN(id, FromPrintable(text));
    return absl::OkStatus();
  };
}

Command::Parser IntoIds(std::vector<std::string>& ids) {
  return [&ids](const std::string& text) { return IntoId(ids.emplace_back())(text); };
}

Command::Parser IntoContent(std::optional<std::string>& content) {
  return [&content](const std::string& path) {
    if (path == "-") {
      std::ostringstream input;
      input << std::cin.rdbuf();
      content = std::move(input).str();
    } else {
      GCS_ASSIGN_OR_RETURN(content, ReadFile(path));
    }
    return absl::OkStatus();
  };
}

Command::Parser OnlyOnce(const std::optional<std::string>& value, Command::Parser parse) {
  return [&value, parse = std::move(parse)](const std::string& text) {
    return value ? Invalid("give a value or a file, not both") : parse(text);
  };
}

Command::Parser IntoCursor(std::optional<v1::Cursor>& cursor) {
  return [&cursor](const std::string& text) {
    const std::vector<absl::string_view> parts = absl::StrSplit(text, ':');
    uint64_t history_id = 0;
    uint64_t revision = 0;
    uint32_t index = 0;
    if (parts.size() != 3 || !absl::SimpleAtoi(parts[0], &history_id) ||
        !absl::SimpleAtoi(parts[1], &revision) || !absl::SimpleAtoi(parts[2], &index)) {
      return Invalid(Quoted(text), " is not a cursor as `watch -o json` prints it");
    }
    cursor.emplace().set_history_id(history_id);
    cursor->set_revision(revision);
    cursor->set_index(index);
    return absl::OkStatus();
  };
}

absl::StatusOr<int> ParseEnum(const google::protobuf::EnumDescriptor* type,
                              absl::string_view text) {
  const std::string wanted = absl::StrReplaceAll(text, {{"-", "_"}});
  for (int i = 1; i < type->value_count(); ++i) {
    const int number = type->value(i)->number();
    if (absl::EqualsIgnoreCase(ShortName(type, number), wanted)) return number;
  }
  return Invalid(Quoted(text), " is not one of ", ChoicesOf(type));
}

std::string ChoicesOf(const google::protobuf::EnumDescriptor* type) {
  std::string choices;
  for (int i = 1; i < type->value_count(); ++i) {
    absl::StrAppend(&choices, i > 1 ? ", " : "", ShortName(type, type->value(i)->number()));
  }
  return absl::AsciiStrToLower(choices);
}

}  // namespace gcs::cli
