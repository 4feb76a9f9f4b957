#pragma once

#include <map>
#include <optional>
#include <string>

#include "storage/blob/http/http.h"

namespace gcs::blob {

// The shared files ~/.aws/config and ~/.aws/credentials, and the variables that go before them.
class AwsProfiles {
 public:
  // The files need not exist, but a profile that is named must.
  static absl::StatusOr<AwsProfiles> Load(const Options& options);

  // What is in this text goes before what was added earlier.
  absl::Status Add(absl::string_view text, bool is_config);

  const std::string& chosen() const { return chosen_; }
  // Empty if it is absent.
  std::string Get(const std::string& profile, const std::string& name) const;

  const std::string& region() const { return region_; }
  // For "S3" or "STS", if it is not Amazon's.
  absl::StatusOr<std::optional<Endpoint>> CustomEndpoint(const Options& options,
                                                         absl::string_view service) const;

 private:
  std::map<std::string, Fields> profiles_;
  std::string chosen_;
  std::string region_;
};

// Such as "s3.eu-west-1.amazonaws.com".
std::string AmazonHost(absl::string_view service, absl::string_view region);
bool IsRegionName(absl::string_view text);

}  // namespace gcs::blob
