#pragma once

#include <functional>
#include <optional>
#include <string>

#include "absl/time/clock.h"
#include "base/environment.h"

namespace gcs::blob {

// What a store takes from its surroundings. Any thread may call the functions.
struct Options {
  // Empty if it is not set.
  std::string Variable(const std::string& name) const { return environment(name).value_or(""); }

  // Credentials, regions and addresses come from here.
  std::function<std::optional<std::string>(const std::string& name)> environment = GetEnvironment;
  // Who is trusted to sign servers' certificates, in place of what the variables say.
  std::string ca_file{};
  // How often in a row a request may fail. $GCS_BLOB_ATTEMPTS overrides it.
  int attempts = 9;
  // Once it returns true, requests end with CANCELLED within about a second.
  std::function<bool()> is_cancelled = [] { return false; };

  std::function<absl::Time()> now = absl::Now;
  std::function<void(absl::Duration)> sleep = absl::SleepFor;
};

}  // namespace gcs::blob
