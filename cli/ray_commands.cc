#include "cli/app.h"
#include "cli/commands.h"
#include "cli/ray_installation.h"

namespace gcs::cli {
namespace {

struct Arguments {
  std::string python = "python3";
  std::string gcsd;
  bool force = false;
};

absl::Status Enable(const RayInstallation& ray, const Arguments& a) {
  if (!ray.release().IsTested() && !a.force) {
    return FailedPrecondition("Ray ", ray.release().text(),
                              " is untested; the tested releases are ", RayRelease::ListTested(),
                              ". Use --force to go ahead");
  }
  GCS_ASSIGN_OR_RETURN(const std::string gcsd, a.gcsd.empty() ? FindGcsd() : a.gcsd);
  return ray.Enable(gcsd);
}

}  // namespace

void AddRayCommands(App& app) {
  Arguments& a = app.Make<Arguments>();
  Command ray = app.root().Add("ray", "Choose which server a Ray installation starts");
  const auto add = [&](const char* name, const char* help, auto change) {
    const auto run = [&app, &a, change]() -> absl::Status {
      GCS_ASSIGN_OR_RETURN(const RayInstallation installation, RayInstallation::Find(a.python));
      GCS_RETURN_IF_ERROR(change(installation));
      GCS_ASSIGN_OR_RETURN(const bool is_enabled, installation.IsEnabled());
      app.output().PrintResult({{"server", std::string(is_enabled ? "gcsd" : "stock")},
                                {"ray_version", installation.release().text()},
                                {"tested", installation.release().IsTested()},
                                {"path", installation.server_path()}});
      return absl::OkStatus();
    };
    return app.AddLocal(ray, name, help, run)
        .Optional("--python", "The Python whose Ray it is. Default: python3", Into(a.python));
  };

  add("enable", "Have it start gcsd from now on",
      [&a](const auto& found) { return Enable(found, a); })
      .Optional("--gcsd", "The program to copy there. Default: the one beside gcsctl", Into(a.gcsd))
      .Flag("--force", "Even for a release of Ray that is untested", [&a] { a.force = true; });
  add("disable", "Have it start its own server again",
      [](const auto& found) { return found.Disable(); });
  add("status", "Show which it starts", [](const auto& /*found*/) { return absl::OkStatus(); });
}

}  // namespace gcs::cli
