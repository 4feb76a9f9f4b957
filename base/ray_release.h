#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace gcs {

// Where Ray keeps its server, within its Python package.
inline constexpr char kRayServerName[] = "gcs_server";
inline constexpr char kRayServerDirectory[] = "core/src/ray/gcs";

// A version of Ray.
class RayRelease {
 public:
  // Takes "2.54.0", and also "3.0.0.dev0".
  static absl::StatusOr<RayRelease> Parse(absl::string_view text);
  // Reads the version of the package in this directory, without running it.
  static absl::StatusOr<RayRelease> OfPackage(const std::string& directory);
  // These three know only the releases that the server has been tested with.
  static std::optional<RayRelease> OfCommit(absl::string_view commit);
  static RayRelease Newest();
  static std::string ListTested();

  const std::string& text() const { return text_; }
  bool IsTested() const;
  bool AtLeast(int major, int minor) const { return number_ >= std::pair(major, minor); }

 private:
  std::string text_;
  std::pair<int, int> number_;
};

}  // namespace gcs
