#pragma once

#include <map>
#include <set>
#include <string>

#include "ray/kv.pb.h"
#include "server/engine/record_events.h"
#include "server/ray/convert/wire.h"
#include "server/ray/raylet/shared.h"

namespace gcs::ray {

// Deletes the keys that hold a job's functions and a runtime environment's packages, once nothing
// can need them. What holds a package is read off the records, so a restart loses only the pins. It
// belongs to the loop.
class RuntimeEnvGc {
 public:
  explicit RuntimeEnvGc(const Shared& shared);

  void OnJob(const control::JobEvent& change);
  void OnActor(const control::ActorEvent& change);

 private:
  void Pin(const CallPtr<wire::PinRuntimeEnvURIRequest, wire::PinRuntimeEnvURIReply>& call);

  // A holder is a job's id, an actor's, or a name for the package's pin.
  void Hold(const std::string& holder, const wire::RuntimeEnvUris& packages);
  void Hold(const std::string& holder, const std::string& package);
  void Release(const std::string& holder);
  void Collect();

  struct PinEntry {
    absl::Duration end;
    std::optional<Timer> timer;
  };

  const Shared shared_;
  std::map<std::string, std::set<std::string>> packages_by_holder_;
  std::map<std::string, int> holders_by_package_;
  std::map<std::string, PinEntry> pins_;
  std::vector<std::string> unused_packages_;
  std::vector<std::string> unused_jobs_;
  Timer collect_;
};

}  // namespace gcs::ray
