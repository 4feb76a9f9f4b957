#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "server/ray/config/settings.h"

namespace gcs::ray {

// Whether Ray's processes present a token under these settings.
bool UsesToken(const Settings& settings);

// Whether Kubernetes judges those.
bool UsesKubernetes(const Settings& settings);

// The token from where Ray's own processes take it. Empty if authentication is off, or is left to
// Kubernetes.
absl::StatusOr<std::string> LoadToken(const Settings& settings);

}  // namespace gcs::ray
