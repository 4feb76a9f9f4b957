#pragma once

#include <google/protobuf/descriptor.pb.h>

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "proto/ray_release.h"

namespace gcs::cli {

// The Ray package of one Python, and the server program in it. Each change is one rename, so Ray
// always finds a whole program, and no file that other installations may share is written to.
class RayInstallation {
 public:
  struct State {
    bool is_enabled = false;
    // The copy in Ray's package differs from the gcsd that it was compared with.
    bool is_stale = false;
    // Ray has been installed anew since gcsd was enabled, which normally brings its server back.
    bool is_reinstalled = false;
    // The version of Ray when gcsd was enabled. Empty if that is not known.
    std::string enabled_for{};
  };

  // Asks `python` where its Ray is, without importing that.
  static absl::StatusOr<RayInstallation> Find(const std::string& python);

  const RayRelease& release() const { return release_; }
  const std::string& server_path() const { return server_; }

  // What the package declares of its protocol.
  absl::StatusOr<google::protobuf::FileDescriptorSet> ReadDescriptors() const;

  // Without `gcsd`, the copy is never stale.
  absl::StatusOr<State> Inspect(const std::optional<std::string>& gcsd) const;

  // Puts a copy of `gcsd` in the place of Ray's server, and keeps that beside it. Nothing changes
  // unless the copy runs there.
  absl::Status Enable(const std::string& gcsd) const;
  absl::Status Disable() const;

 private:
  RayInstallation(RayRelease release, std::string python, std::string package);

  RayRelease release_;
  std::string python_;
  std::string package_;
  std::string directory_;
  std::string server_;
  std::string stock_;
  std::string stock_version_;  // A file with the version of Ray that `stock_` came from.
};

}  // namespace gcs::cli
