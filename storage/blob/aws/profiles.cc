#include "storage/blob/aws/profiles.h"

#include <unistd.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/bytes.h"
#include "base/files.h"
#include "base/status.h"
#include "storage/blob/aws/config_file.h"

namespace gcs::blob {
namespace {

std::string FirstSet(std::initializer_list<std::string> values) {
  const auto* found = std::ranges::find_if(values, std::not_fn(&std::string::empty));
  return found == values.end() ? "" : *found;
}

std::string Find(const std::map<std::string, Fields>& sections, const std::string& section,
                 const std::string& name) {
  const auto found = sections.find(section);
  return found != sections.end() && found->second.contains(name) ? found->second.at(name) : "";
}

}  // namespace

absl::StatusOr<AwsProfiles> AwsProfiles::Load(const Options& options) {
  AwsProfiles loaded;
  loaded.options_ = options;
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
  if (const std::string services = loaded.Get(loaded.chosen_, "services");
      !services.empty() && !loaded.services_.contains(services)) {
    return Invalid("the AWS profile names the services ", Quoted(services),
                   ", and the config file has no such section");
  }
  loaded.region_ = FirstSet({options.Variable("AWS_REGION"),
                             loaded.Setting("AWS_DEFAULT_REGION", "region"), "us-east-1"});
  if (IsRegionName(loaded.region_)) return loaded;
  return Invalid(Quoted(loaded.region_), " is not the name of a region");
}

absl::Status AwsProfiles::Add(absl::string_view text, bool is_config) {
  GCS_ASSIGN_OR_RETURN(const auto sections, ParseAwsFile(text));
  for (const auto& [heading, settings] : sections) {
    std::vector<std::string> words = {"profile", heading};
    if (is_config && heading != "default") words = SplitWords(heading).value_or(words);
    if (words.size() < 2 || (words[0] != "profile" && words[0] != "services")) continue;
    Fields& section =
        (words[0] == "profile" ? profiles_
                               : services_)[absl::StrJoin(words.begin() + 1, words.end(), " ")];
    // Keys in the credentials file go before all of those that the config file gives.
    const bool has_keys = !is_config && settings.contains("aws_access_key_id");
    if (has_keys) section.erase("aws_session_token"), section.erase("aws_security_token");
    for (const auto& [name, value] : settings) section[name] = value;
    if (has_keys) section.erase("credential_process");
  }
  return absl::OkStatus();
}

std::string AwsProfiles::Get(const std::string& profile, const std::string& name) const {
  return Find(profiles_, profile, name);
}

std::string AwsProfiles::Setting(const std::string& variable, const std::string& name) const {
  return FirstSet(
      {absl::StrCat(absl::StripAsciiWhitespace(options_.Variable(variable))), Get(chosen_, name)});
}

std::string AwsProfiles::Setting(const std::string& name) const {
  return Setting("AWS_" + absl::AsciiStrToUpper(name), name);
}

bool AwsProfiles::IsOn(const std::string& name) const {
  return absl::EqualsIgnoreCase(Setting(name), "true");
}

std::string AwsProfiles::OfServices(const std::string& name) const {
  return Find(services_, Get(chosen_, "services"), name);
}

bool IsRegionName(absl::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char letter) {
    return absl::ascii_isalnum(letter) || letter == '-' || letter == '_';
  });
}

}  // namespace gcs::blob
