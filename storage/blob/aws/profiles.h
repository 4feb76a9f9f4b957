#pragma once

#include <map>
#include <string>

#include "storage/blob/http/http.h"

namespace gcs::blob {

// The shared files ~/.aws/config and ~/.aws/credentials, and the variables that go before them.
class AwsProfiles {
 public:
  // The files need not exist, but a profile that is named must.
  static absl::StatusOr<AwsProfiles> Load(const Options& options);

  const std::string& chosen() const { return chosen_; }
  const std::string& region() const { return region_; }

  // These are empty if the setting is absent.
  std::string Get(const std::string& profile, const std::string& name) const;
  // The variable, or else the chosen profile's setting.
  std::string Setting(const std::string& variable, const std::string& name) const;
  // For a setting whose variable is AWS_ and its name in capitals.
  std::string Setting(const std::string& name) const;
  bool IsOn(const std::string& name) const;
  // From the section that the chosen profile's `services` names.
  std::string OfServices(const std::string& name) const;

 private:
  // What is in this text goes before what was added earlier.
  absl::Status Add(absl::string_view text, bool is_config);

  Options options_;
  std::map<std::string, Fields> profiles_;
  std::map<std::string, Fields> services_;
  std::string chosen_;
  std::string region_;
};

bool IsRegionName(absl::string_view text);

}  // namespace gcs::blob
