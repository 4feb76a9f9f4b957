#include "server/ray/services/runtime_env_gc.h"

#include "absl/strings/match.h"
#include "server/entities/common/checks.h"
#include "server/entities/kv/keys.h"
#include "server/ray/convert/actors.h"
#include "server/ray/convert/jobs.h"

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
    : shared_(shared), collect_(shared.loop, [this] { Collect(); }) {
  shared.routes.Add(kSoft, this, &RuntimeEnvGc::Pin);
}

void RuntimeEnvGc::OnJob(const control::JobEvent& change) {
  const std::string job_id(change.key());
  if (change.ends()) {
    Release(job_id);
  } else if (change.begins()) {
    Hold(job_id, ToRay(change.record()).config().runtime_env_info().uris());
  }
  if (IsUnneeded(change.after) && !IsUnneeded(change.before)) {
    unused_jobs_.push_back(job_id);
    collect_.FireSoon();
  }
}

void RuntimeEnvGc::OnActor(const control::ActorEvent& change) {
  if (change.ends()) {
    Release(std::string(change.key()));
  } else if (change.begins()) {
    const v1::Actor& actor = change.record();
    if (actor.detached())
      Hold(actor.id(), SpecOf(shared_.durable, actor).runtime_env_info().uris());
  }
}

void RuntimeEnvGc::Pin(
    const CallPtr<wire::PinRuntimeEnvURIRequest, wire::PinRuntimeEnvURIReply>& call) {
  const wire::PinRuntimeEnvURIRequest& request = call->request;
  const std::string& package = request.uri();
  const absl::Status status = control::CheckName("the package's address", package);
  if (!status.ok()) return call->Finish(status);
  EventLoop& loop = shared_.loop;
  PinEntry& pin = pins_[package];
  pin.end = std::max(pin.end, loop.Monotonic() + absl::Seconds(request.expiration_s()));
  const std::string holder = "pin of " + package;
  pin.timer.emplace(loop, [this, holder, package] {
    Release(holder);
    pins_.erase(package);
  });
  pin.timer->FireWithin(pin.end - loop.Monotonic());
  Hold(holder, package);
  call->Finish();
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
    shared_.runner.Submit(
        {kWrite, [job_id](control::Context& context) { return DeleteFunctions(context, job_id); }});
  }
  for (const std::string& package : std::exchange(unused_packages_, {})) {
    const auto erase = [this, package](control::Context& context) {
      GCS_ASSIGN_OR_RETURN(const state::Row row, control::FindKey(context, "", package));
      if (row && !holders_by_package_.contains(package)) control::EraseKey(context, row.key());
      return absl::OkStatus();
    };
    shared_.runner.Submit({kWrite, erase});
  }
}

}  // namespace gcs::ray
