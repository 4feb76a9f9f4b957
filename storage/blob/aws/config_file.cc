#include "storage/blob/aws/config_file.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace gcs::blob {
namespace {

// A comment starts a line, or follows a space.
absl::string_view WithoutComment(absl::string_view line) {
  for (size_t i = 0; i < line.size(); ++i) {
    const bool starts_word = i == 0 || absl::ascii_isblank(line[i - 1]) || line[i - 1] == ']';
    if (starts_word && (line[i] == '#' || line[i] == ';')) return line.substr(0, i);
  }
  return line;
}

absl::string_view WithoutQuotes(absl::string_view value) {
  const bool is_quoted =
      value.size() >= 2 && value.front() == value.back() && absl::StrContains("\"'", value.front());
  return is_quoted ? value.substr(1, value.size() - 2) : value;
}

// A command keeps its own quotes and marks.
absl::string_view Clean(absl::string_view name, absl::string_view value) {
  if (name == "credential_process") return absl::StripAsciiWhitespace(value);
  return WithoutQuotes(absl::StripAsciiWhitespace(WithoutComment(value)));
}

class Parser {
 public:
  absl::Status Add(absl::string_view whole) {
    absl::string_view line = absl::StripAsciiWhitespace(WithoutComment(whole));
    if (line.empty()) return absl::OkStatus();
    if (absl::ConsumePrefix(&line, "[")) {
      if (!absl::ConsumeSuffix(&line, "]")) return Invalid("lacks its ]");
      section_ = &sections[std::string(absl::StripAsciiWhitespace(line))];
      indent_ = SIZE_MAX;
      return absl::OkStatus();
    }
    const size_t indent = whole.find_first_not_of(" \t");
    const bool is_indented = indent > indent_;
    if (is_indented && (!(*section_)[name_].empty() || !absl::StrContains(line, '='))) {
      std::string& value = (*section_)[name_];
      absl::StrAppend(&value, value.empty() ? "" : "\n", Clean(name_, whole));
      return absl::OkStatus();
    }
    if (line.find_first_of("=:") == line.npos) return Invalid("is not NAME = VALUE");
    if (section_ == nullptr) return Invalid("comes before any [profile]");
    const size_t mark = whole.find_first_of("=:");
    const std::string name =
        absl::AsciiStrToLower(absl::StripAsciiWhitespace(whole.substr(0, mark)));
    (*section_)[is_indented ? name_ + "." + name : name] =
        std::string(Clean(name, whole.substr(mark + 1)));
    if (!is_indented) std::tie(name_, indent_) = std::pair(name, indent);
    return absl::OkStatus();
  }

  std::map<std::string, Fields> sections;

 private:
  Fields* section_ = nullptr;
  // Of the last setting, to which lines that are indented further belong.
  std::string name_;
  size_t indent_ = SIZE_MAX;
};

}  // namespace

absl::StatusOr<std::map<std::string, Fields>> ParseAwsFile(absl::string_view text) {
  const std::string lines = absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
  Parser parser;
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
    ++number;
    if (const absl::Status status = parser.Add(line); !status.ok())
      return Invalid("line ", number, " ", status.message());
  }
  // To Amazon's Python tools, every section has the settings of this one.
  if (auto shared = parser.sections.extract("DEFAULT")) {
    for (auto& [heading, section] : parser.sections)
      section.insert(shared.mapped().begin(), shared.mapped().end());
  }
  return std::move(parser.sections);
}

absl::StatusOr<std::vector<std::string>> SplitWords(absl::string_view text) {
  std::vector<std::string> words;
  bool is_in_word = false;
  char quote = '\0';
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    const bool is_gap = quote == '\0' && absl::ascii_isspace(letter);
    if (!is_gap && !is_in_word) words.emplace_back();
    is_in_word = !is_gap;
    if (is_gap) continue;
    if (letter == '\\' && quote != '\'' && i + 1 < text.size() &&
        (quote == '\0' || text[i + 1] == '"' || text[i + 1] == '\\')) {
      words.back() += text[++i];
    } else if (quote == '\0' ? letter == '"' || letter == '\'' : letter == quote) {
      quote = quote == '\0' ? letter : '\0';
    } else {
      words.back() += letter;
    }
  }
  if (quote != '\0') return Invalid("a quote is not closed");
  return words;
}

}  // namespace gcs::blob
