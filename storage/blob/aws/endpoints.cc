#include "storage/blob/aws/endpoints.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/bytes.h"
#include "base/status.h"

namespace gcs::blob {
namespace {

// For "s3" or "sts", if it is not Amazon's.
absl::StatusOr<std::optional<Endpoint>> CustomEndpoint(const Options& options,
                                                       const AwsProfiles& profiles,
                                                       const std::string& service) {
  if (profiles.IsOn("ignore_configured_endpoint_urls")) return std::nullopt;
  const std::string own = "AWS_ENDPOINT_URL_" + absl::AsciiStrToUpper(service);
  const std::pair<std::string, std::string> settings[] = {
      {own, options.Variable(own)},
      {"AWS_ENDPOINT_URL", options.Variable("AWS_ENDPOINT_URL")},
      {"the services' endpoint_url", profiles.OfServices(service + ".endpoint_url")},
      {"the profile's endpoint_url", profiles.Get(profiles.chosen(), "endpoint_url")}};
  for (const auto& [name, value] : settings) {
    if (!value.empty()) return Endpoint::Parse(value, name);
  }
  // The `aws` plugin that reads this is not among Amazon's tools.
  if (!profiles.Get(profiles.chosen(), service + ".endpoint_url").empty()) {
    return Invalid("the profile's endpoint_url under `", service,
                   " =` is not supported; put it in the profile itself or in a services section");
  }
  return std::nullopt;
}

bool IsInChina(absl::string_view region) { return absl::StartsWith(region, "cn-"); }

std::string DomainOf(const std::string& region) {
  return region + (IsInChina(region) ? ".amazonaws.com.cn" : ".amazonaws.com");
}

// A dot would not match the service's certificate.
bool FitsInHostName(const std::string& bucket, const Endpoint& service) {
  const bool is_address = service.host.starts_with('[') ||
                          service.host.find_first_not_of("0123456789.:") == std::string::npos;
  return !is_address && std::ranges::all_of(bucket, [&](char letter) {
    return absl::ascii_islower(letter) || absl::ascii_isdigit(letter) || letter == '-' ||
           (letter == '.' && service.scheme == "http");
  });
}

}  // namespace

absl::StatusOr<Endpoint> StsEndpoint(const Options& options, const AwsProfiles& profiles) {
  GCS_ASSIGN_OR_RETURN(const auto custom, CustomEndpoint(options, profiles, "sts"));
  const std::string& region = profiles.region();
  const bool uses_dual_stack = profiles.IsOn("use_dualstack_endpoint");
  // GovCloud's usual address is its FIPS one.
  const bool names_fips =
      profiles.IsOn("use_fips_endpoint") && (uses_dual_stack || !region.starts_with("us-gov-"));
  const std::string dual =
      region + (IsInChina(region) ? ".api.amazonwebservices.com.cn" : ".api.aws");
  return custom.value_or(Endpoint{
      "https", (names_fips ? "sts-fips." : "sts.") + (uses_dual_stack ? dual : DomainOf(region))});
}

absl::StatusOr<S3Endpoints> S3Endpoints::Choose(const Options& options,
                                                const AwsProfiles& profiles) {
  const auto of_s3 = [&](const std::string& name) {
    return absl::AsciiStrToLower(profiles.Get(profiles.chosen(), "s3." + name));
  };
  S3Endpoints chosen;
  GCS_ASSIGN_OR_RETURN(chosen.custom_, CustomEndpoint(options, profiles, "s3"));
  const std::string style = of_s3("addressing_style");
  if (!style.empty() && style != "auto" && style != "path" && style != "virtual")
    return Invalid("addressing_style is ", Quoted(style), "; use auto, path or virtual");
  chosen.uses_fips_ = profiles.IsOn("use_fips_endpoint");
  chosen.uses_dual_stack_ =
      profiles.IsOn("use_dualstack_endpoint") || of_s3("use_dualstack_endpoint") == "true";
  chosen.accelerates_ = of_s3("use_accelerate_endpoint") == "true";
  chosen.prefers_bucket_in_host_ =
      style == "virtual" || (!chosen.custom_ && (style != "path" || chosen.accelerates_));
  return chosen;
}

Endpoint S3Endpoints::OfBucket(const std::string& bucket, const std::string& region) const {
  const std::string stack = uses_dual_stack_ ? ".dualstack." : ".";
  Endpoint endpoint = custom_.value_or(
      Endpoint{"https", accelerates_ ? "s3-accelerate" + stack + "amazonaws.com"
                                     : (uses_fips_ ? "s3-fips" : "s3") + stack + DomainOf(region)});
  if (prefers_bucket_in_host_ && FitsInHostName(bucket, endpoint)) {
    endpoint.host.insert(0, bucket + ".");
  } else {
    endpoint.path += "/" + PercentEncode(bucket);
  }
  return endpoint;
}

}  // namespace gcs::blob
