#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace gcs {

inline std::optional<std::string> GetEnvironment(const std::string& name) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): our programs never change their environment.
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

}  // namespace gcs
