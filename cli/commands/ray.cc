#include <sstream>

#include "absl/strings/str_join.h"
#include "cli/app.h"
#include "cli/commands/commands.h"
#include "cli/ray/installation.h"
#include "cli/ray/protocol.h"
#include "cli/subprocess.h"

namespace gcs::cli {
namespace {

constexpr size_t kDifferencesShown = 10;

struct Arguments {
  std::string python;
  std::string gcsd;
  bool force = false;
  std::string store;
  std::string to;
};

// The wheel puts this program beside its environment's Python, which need not be on PATH.
absl::StatusOr<RayInstallation> FindRay(const Arguments& a) {
  absl::StatusOr<RayInstallation> found =
      RayInstallation::Find(a.python.empty() ? "python3" : a.python);
  if (found.ok() || !a.python.empty()) return found;
  absl::StatusOr<RayInstallation> beside = RayInstallation::Find(OwnDirectory() + "/python3");
  return beside.ok() ? beside : found;
}

absl::StatusOr<std::string> ChooseGcsd(const Arguments& a) {
  absl::StatusOr<std::string> found = a.gcsd.empty() ? FindGcsd() : a.gcsd;
  return found.ok() ? found : NotFound(found.status().message(), "; name one with --gcsd");
}

// For a release that is newer than this program.
absl::Status CheckProtocol(const RayInstallation& ray) {
  GCS_ASSIGN_OR_RETURN(const auto descriptors, ray.ReadDescriptors());
  ProtocolChanges changes = CompareRayProtocol(descriptors);
  for (const std::string& method : changes.new_methods)
    Warn("gcsd does not serve Ray's new method ", method);
  std::vector<std::string>& breaking = changes.breaking;
  if (breaking.empty()) return absl::OkStatus();
  if (const size_t count = breaking.size(); count > kDifferencesShown) {
    breaking.resize(kDifferencesShown);
    breaking.push_back(absl::StrCat("and ", count - kDifferencesShown, " more"));
  }
  return FailedPrecondition("its protocol differs from that of ", RayRelease::Newest().text(), ": ",
                            absl::StrJoin(breaking, "; "));
}

absl::Status Enable(const RayInstallation& ray, const Arguments& a) {
  GCS_RETURN_IF_ERROR(ray.release().CheckNotTooOld());
  if (const absl::Status fit =
          ray.release().IsNewerThanKnown() ? CheckProtocol(ray) : absl::OkStatus();
      !fit.ok()) {
    const std::string why =
        absl::StrCat("Ray ", ray.release().text(), " is untested, and ", fit.message());
    if (!a.force) return FailedPrecondition(why, ". Upgrade gcsd, or use --force to go ahead");
    Warn(why);
  }
  GCS_ASSIGN_OR_RETURN(const std::string gcsd, ChooseGcsd(a));
  return ray.Enable(gcsd);
}

absl::Status Report(const RayInstallation& ray, const Arguments& a, const Output& output) {
  const absl::StatusOr<std::string> gcsd = ChooseGcsd(a);
  GCS_ASSIGN_OR_RETURN(const RayInstallation::State state,
                       ray.Inspect(gcsd.ok() ? std::optional(*gcsd) : std::nullopt));
  const RayRelease& release = ray.release();
  output.PrintResult({{"server", std::string(state.is_enabled ? "gcsd" : "stock")},
                      {"ray_version", release.text()},
                      {"tested", release.CheckNotTooOld().ok() && !release.IsNewerThanKnown()},
                      {"path", ray.server_path()},
                      {"stale", state.is_stale},
                      {"ray_reinstalled", state.is_reinstalled}});
  if (state.is_stale)
    Warn("Ray's copy of gcsd is stale: it differs from ", *gcsd, ". Run `gcsctl ray enable` again");
  if (state.is_reinstalled) {
    const bool is_upgrade = !state.enabled_for.empty() && state.enabled_for != release.text();
    Warn("Ray was ",
         is_upgrade ? absl::StrCat("upgraded from ", state.enabled_for, " to ", release.text())
                    : "reinstalled",
         " since gcsd was enabled. ",
         state.is_enabled ? "Reinstall Ray, and run" : "It starts its own server until you run",
         " `gcsctl ray enable` again");
  }
  return absl::OkStatus();
}

// Only the server's program reads stores. It explains a failure itself.
absl::Status Export(const Arguments& a, const Output& output) {
  if (a.store.empty() || a.to.empty()) return Invalid("it needs --store and --to");
  GCS_ASSIGN_OR_RETURN(const std::string gcsd, ChooseGcsd(a));
  GCS_ASSIGN_OR_RETURN(const std::string lines,
                       OutputOf(gcsd, {"gcsd", "--store=" + a.store, "--export-ray=" + a.to}));
  std::map<std::string, uint64_t> counts;
  std::istringstream words(lines);
  for (std::string name; words >> name;) words >> counts[name];
  output.PrintResult({{"nodes", counts["nodes"]},
                      {"jobs", counts["jobs"]},
                      {"workers", counts["workers"]},
                      {"actors", counts["actors"]},
                      {"groups", counts["groups"]},
                      {"keys", counts["keys"]}});
  return absl::OkStatus();
}

}  // namespace

void AddRayCommands(App& app) {
  Arguments& a = app.Make<Arguments>();
  Command ray = app.root().Add("ray", "Choose which server a Ray installation starts");
  const auto add = [&](const char* name, const char* help, auto change) {
    const auto run = [&app, &a, change]() -> absl::Status {
      GCS_ASSIGN_OR_RETURN(const RayInstallation installation, FindRay(a));
      GCS_RETURN_IF_ERROR(change(installation));
      return Report(installation, a, app.output());
    };
    return app.AddLocal(ray, name, help, run)
        .Optional("--python",
                  "The Python whose Ray it is. Default: python3, or else the one beside gcsctl",
                  Into(a.python));
  };

  add("enable", "Have it start gcsd from now on",
      [&a](const auto& found) { return Enable(found, a); })
      .Optional("--gcsd", "The program to copy there. Default: the one beside gcsctl", Into(a.gcsd))
      .Flag("--force", "Even for a newer Ray whose protocol has changed", [&a] { a.force = true; });
  add("disable", "Have it start its own server again",
      [](const auto& found) { return found.Disable(); });
  add("status", "Show which it starts, and whether that is up to date",
      [](const auto& /*found*/) { return absl::OkStatus(); })
      .Optional("--gcsd", "The program to compare with. Default: the one beside gcsctl",
                Into(a.gcsd));
  app.AddLocal(ray, "export", "Write a stopped cluster to Redis for Ray's own server",
               [&app, &a] { return Export(a, app.output()); })
      .Optional("--store", "The store of gcsd, as its --store", Into(a.store))
      .Optional("--to", "redis://HOST:PORT?namespace=NAME, with a namespace that is new",
                Into(a.to))
      .Optional("--gcsd", "The program that reads it. Default: the one beside gcsctl",
                Into(a.gcsd));
}

}  // namespace gcs::cli
