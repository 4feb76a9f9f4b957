#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "base/ray_release.h"

namespace gcs::cli {

// The Ray package of one Python, and the server program in it. Each change is one rename, so Ray
// always finds a whole program, and no file that other installations may share is written to.
class RayInstallation {
 public:
  // Asks `python` where its Ray is, without importing that.
  static absl::StatusOr<RayInstallation> Find(const std::string& python);

  const RayRelease& release() const { return release_; }
  const std::string& server_path() const { return server_; }

  absl::StatusOr<bool> IsEnabled() const;

  // Puts a copy of `gcsd` in the place of Ray's server, and keeps that beside it.
  absl::Status Enable(const std::string& gcsd) const;
  absl::Status Disable() const;

 private:
  RayInstallation(RayRelease release, const std::string& package);

  RayRelease release_;
  std::string directory_;
  std::string server_;
  std::string stock_;
};

// The gcsd that came with this program.
absl::StatusOr<std::string> FindGcsd();

}  // namespace gcs::cli
