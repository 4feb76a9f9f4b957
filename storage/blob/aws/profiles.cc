#include "storage/blob/aws/profiles.h"

#include <unistd.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/bytes.h"
#include "base/files.h"
#include "base/status.h"
#include "storage/blob/http/documents.h"

namespace gcs::blob {
namespace {

std::string FirstSet(std::initializer_list<std::string> values) {
  const auto* found = std::ranges::find_if(values, std::not_fn(&std::string::empty));
  return found == values.end() ? "" : *found;
}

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

// The config file also has sections that are no profiles.
std::optional<std::string> ProfileOf(absl::string_view section, bool is_config) {
  if (!is_config || section == "default") return std::string(section);
  if (!absl::ConsumePrefix(&section, "profile")) return std::nullopt;
  return std::string(absl::StripAsciiWhitespace(section));
}

}  // namespace

absl::StatusOr<AwsProfiles> AwsProfiles::Load(const Options& options) {
  AwsProfiles loaded;
  const std::string home = options.Variable("HOME");
  for (const bool is_config : {true, false}) {
    std::string path =
        FirstSet({options.Variable(is_config ? "AWS_CONFIG_FILE" : "AWS_SHARED_CREDENTIALS_FILE"),
                  is_config ? "~/.aws/config" : "~/.aws/credentials"});
    if (path.starts_with("~/")) path.replace(0, 1, home);
    // Also where the home is another user's, as in many containers.
    if (access(path.c_str(), F_OK) != 0) continue;
    const absl::StatusOr<std::string> text = ReadText(path);
    GCS_RETURN_IF_ERROR(text.ok() ? Within(path, loaded.Add(*text, is_config)) : text.status());
  }
  loaded.chosen_ = FirstSet(
      {options.Variable("AWS_PROFILE"), options.Variable("AWS_DEFAULT_PROFILE"), "default"});
  if (loaded.chosen_ != "default" && !loaded.profiles_.contains(loaded.chosen_)) {
    return Invalid("the AWS profile ", Quoted(loaded.chosen_),
                   " is in neither of the shared files");
  }
  loaded.region_ = FirstSet({options.Variable("AWS_REGION"), options.Variable("AWS_DEFAULT_REGION"),
                             loaded.Get(loaded.chosen_, "region"), "us-east-1"});
  if (IsRegionName(loaded.region_)) return loaded;
  return Invalid(Quoted(loaded.region_), " is not the name of a region");
}

absl::Status AwsProfiles::Add(absl::string_view text, bool is_config) {
  const std::string lines = absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
  Fields ignored;
  Fields* section = nullptr;
  // Lines that are indented further belong to the setting before them, as under "s3 =".
  size_t nesting = SIZE_MAX;
  int number = 0;
  for (const absl::string_view whole : absl::StrSplit(lines, '\n')) {
    ++number;
    absl::string_view line = absl::StripAsciiWhitespace(WithoutComment(whole));
    const size_t indent = whole.find_first_not_of(" \t");
    if (line.empty() || (indent > nesting && line[0] != '[')) continue;
    nesting = SIZE_MAX;
    if (absl::ConsumePrefix(&line, "[")) {
      if (!absl::ConsumeSuffix(&line, "]")) return Invalid("line ", number, " lacks its ]");
      const auto profile = ProfileOf(absl::StripAsciiWhitespace(line), is_config);
      section = profile ? &profiles_[*profile] : &ignored;
      continue;
    }
    const size_t equals = line.find('=');
    if (equals == line.npos) return Invalid("line ", number, " is not NAME = VALUE");
    if (section == nullptr) return Invalid("line ", number, " comes before any [profile]");
    const absl::string_view value = absl::StripAsciiWhitespace(line.substr(equals + 1));
    (*section)[absl::AsciiStrToLower(absl::StripAsciiWhitespace(line.substr(0, equals)))] =
        std::string(WithoutQuotes(value));
    if (value.empty()) nesting = indent;
  }
  return absl::OkStatus();
}

std::string AwsProfiles::Get(const std::string& profile, const std::string& name) const {
  const auto found = profiles_.find(profile);
  return found != profiles_.end() && found->second.contains(name) ? found->second.at(name) : "";
}

absl::StatusOr<std::optional<Endpoint>> AwsProfiles::CustomEndpoint(
    const Options& options, absl::string_view service) const {
  const std::string own = absl::StrCat("AWS_ENDPOINT_URL_", service);
  const std::pair<std::string, std::string> settings[] = {
      {own, options.Variable(own)},
      {"AWS_ENDPOINT_URL", options.Variable("AWS_ENDPOINT_URL")},
      {"the profile's endpoint_url", Get(chosen_, "endpoint_url")}};
  for (const auto& [name, value] : settings) {
    if (value.empty()) continue;
    GCS_ASSIGN_OR_RETURN(const Endpoint endpoint, Endpoint::Parse(value, name));
    return std::optional(endpoint);
  }
  return std::optional<Endpoint>();
}

std::string AmazonHost(absl::string_view service, absl::string_view region) {
  return absl::StrCat(service, ".", region, ".amazonaws.com",
                      absl::StartsWith(region, "cn-") ? ".cn" : "");
}

bool IsRegionName(absl::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char letter) {
    return absl::ascii_isalnum(letter) || letter == '-' || letter == '_';
  });
}

}  // namespace gcs::blob
