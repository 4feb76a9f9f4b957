#include "server/ray/services/runtime_env_gc.h"

#include "absl/strings/match.h"
#include "server/entities/kv/keys.h"
#include "server/ray/convert/actors.h"
#include "server/ray/convert/jobs.h"
#include "server/ray/convert/records.h"
#include "server/schema/actors.h"
#include "server/schema/jobs.h"

namespace gcs::ray {
namespace {

bool IsUnneeded(const state::Row& job) {
  return job.HasIndexKeyStartingWith(state::IndexPrefix(control::kUnneeded));
}

absl::Status DeleteFunctions(control::Context& context, const std::string& job_id) {
  for (const char* kind : {"RemoteFunction", "ActorClass", "FunctionsToRun"}) {
    v1::DeletePrefixRequest request;
    request.set_namespace_("fun");
    request.set_prefix(absl::StrCat(kind, ":", Hex(job_id), ":"));
    v1::DeletePrefixReply reply;
    GCS_RETURN_IF_ERROR(control::DeleteKeys(context, request, reply));
  }
  return absl::OkStatus();
}

}  // namespace

RuntimeEnvGc::RuntimeEnvGc(const Shared& shared)
    : shared_(shared), collect_(shared.world.loop, [this] { Collect(); }) {
  Follow(shared.world, control::kJobs, [this](const state::Change& change) { OnJob(change); });
  Follow(shared.world, control::kActors, [this](const state::Change& change) { OnActor(change); });
  shared.routes.Add(kSoft, this, &RuntimeEnvGc::Pin);
}

void RuntimeEnvGc::OnJob(const state::Change& change) {
  const std::string job_id(change.key());
  if (Ends(change)) {
    Release(job_id);
  } else if (Begins(change)) {
    Hold(job_id, ToRay(control::kJobs.Decode(change.after)).config().runtime_env_info().uris());
  }
  if (IsUnneeded(change.after) && !IsUnneeded(change.before)) {
    unused_jobs_.push_back(job_id);
    collect_.FireSoon();
  }
}

void RuntimeEnvGc::OnActor(const state::Change& change) {
  if (Ends(change)) {
    Release(std::string(change.key()));
  } else if (Begins(change)) {
    const v1::Actor actor = control::kActors.Decode(change.after);
    if (actor.detached()) Hold(actor.id(), SpecOf(shared_.world, actor).runtime_env_info().uris());
  }
}

absl::Status RuntimeEnvGc::Pin(control::Context& /*context*/,
                               const wire::PinRuntimeEnvURIRequest& request,
                               wire::PinRuntimeEnvURIReply& /*reply*/) {
  const std::string& package = request.uri();
  GCS_RETURN_IF_ERROR(control::CheckName("the package's address", package));
  EventLoop& loop = shared_.world.loop;
  PinEntry& pin = pins_[package];
  pin.end = std::max(pin.end, loop.Monotonic() + absl::Seconds(request.expiration_s()));
  const std::string holder = "pin of " + package;
  pin.timer.emplace(loop, [this, holder, package] {
    Release(holder);
    pins_.erase(package);
  });
  pin.timer->FireWithin(pin.end - loop.Monotonic());
  Hold(holder, package);
  return absl::OkStatus();
}

void RuntimeEnvGc::Hold(const std::string& holder, const wire::RuntimeEnvUris& packages) {
  Hold(holder, packages.working_dir_uri());
  for (const std::string& package : packages.py_modules_uris()) Hold(holder, package);
}

void RuntimeEnvGc::Hold(const std::string& holder, const std::string& package) {
  // Any other scheme names something that is not kept here.
  if (!absl::StartsWith(package, "gcs://")) return;
  if (packages_by_holder_[holder].insert(package).second) ++holders_by_package_[package];
}

void RuntimeEnvGc::Release(const std::string& holder) {
  const auto released = packages_by_holder_.extract(holder);
  if (!released) return;
  for (const std::string& package : released.mapped()) {
    if (--holders_by_package_[package] > 0) continue;
    holders_by_package_.erase(package);
    unused_packages_.push_back(package);
    collect_.FireSoon();
  }
}

void RuntimeEnvGc::Collect() {
  for (const std::string& job_id : std::exchange(unused_jobs_, {})) {
    shared_.runner.Run(
        kWrite, [job_id](control::Context& context) { return DeleteFunctions(context, job_id); },
        nullptr);
  }
  for (const std::string& package : std::exchange(unused_packages_, {})) {
    const auto erase = [this, package](control::Context& context) {
      GCS_ASSIGN_OR_RETURN(const state::Row row, control::FindKey(context, "", package));
      if (row && !holders_by_package_.contains(package)) control::EraseKey(context, row.key());
      return absl::OkStatus();
    };
    shared_.runner.Run(kWrite, erase, nullptr);
  }
}

}  // namespace gcs::ray
