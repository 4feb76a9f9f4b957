#pragma once

#include <optional>
#include <string>

#include "storage/blob/aws/profiles.h"

// Where requests to Amazon's services go, by the variables and the chosen profile.
namespace gcs::blob {

absl::StatusOr<Endpoint> StsEndpoint(const Options& options, const AwsProfiles& profiles);

class S3Endpoints {
 public:
  static absl::StatusOr<S3Endpoints> Choose(const Options& options, const AwsProfiles& profiles);

  // The bucket is in its host or at the end of its path.
  Endpoint OfBucket(const std::string& bucket, const std::string& region) const;

 private:
  std::optional<Endpoint> custom_;
  bool prefers_bucket_in_host_ = true;
  bool uses_fips_ = false;
  bool uses_dual_stack_ = false;
  bool accelerates_ = false;
};

}  // namespace gcs::blob
