#include "server/checkpoints/restorer.h"

#include "base/log.h"
#include "base/status.h"
#include "server/checkpoints/source.h"

namespace gcs::checkpoints {

Restorer::Restorer(const control::Environment& env, control::Tables& tables,
                   const Settings& settings, Done done)
    : env_(env), tables_(tables), settings_(settings), done_(std::move(done)) {
  thread_.Post([this, is_unfinished = control::Restoration::IsUnfinished(env.durable)] {
    const absl::Status status = Run(is_unfinished);
    // As it is, ABORTED would mean that the store has gone on without this server.
    const absl::Status result =
        status.ok() ? status : FailedPrecondition("cannot restore: ", status.message());
    env_.loop.Post(guard_.Wrap([this, result] { done_(result); }));
  });
}

Restorer::~Restorer() {
  const Lock lock(mutex_);
  is_cancelled_ = true;
  mutex_.Notify();
}

absl::Status Restorer::Run(bool is_unfinished) {
  const auto is_cancelled = [this] { return is_cancelled_.load(); };
  GCS_ASSIGN_OR_RETURN(
      std::optional<RestoreSource> source,
      FindSource(settings_, env_.durable.tables(), {.is_cancelled = is_cancelled}));
  if (!source) {
    const std::string location = settings_.restore_from->ToString();
    if (is_unfinished)
      return NotFound("an earlier restore is unfinished, and ", location, " has no checkpoint");
    Log(Severity::kInfo, location, " has no checkpoint yet, so this is a first start");
    return absl::OkStatus();
  }

  const checkpoint::Manifest& found = source->manifest;
  Log(Severity::kInfo, "restoring ", source->name);
  GCS_RETURN_IF_ERROR(Repeat([this, manifest = found] {
    if (settings_.keeps_identity) tables_.cluster_id = manifest.cluster_id;
    if (!restoration_)
      restoration_.emplace(env_, tables_, manifest.revision, settings_.keeps_identity);
    return restoration_->ClearLeftovers();
  }));
  const auto add = [this](storage::Batch page) {
    return Repeat([this, page = std::move(page)]() -> absl::StatusOr<bool> {
      GCS_RETURN_IF_ERROR(restoration_->Add(page));
      return true;
    });
  };
  GCS_RETURN_IF_ERROR(Within(source->name, source->read(add)));
  GCS_RETURN_IF_ERROR(Repeat([this] { return restoration_->EndOldCluster(); }));
  Log(Severity::kInfo, "restored ", found.records, " records of revision ", found.revision,
      settings_.keeps_identity ? " as the same cluster" : " as a new cluster");
  return absl::OkStatus();
}

absl::Status Restorer::Repeat(Step step) {
  const auto shared = std::make_shared<Step>(std::move(step));
  for (;;) {
    env_.loop.Post(guard_.Wrap([this, shared] {
      env_.runner.WhenStored(guard_.Wrap([this, outcome = (*shared)()] {
        const Lock lock(mutex_);
        outcome_ = outcome;
        mutex_.Notify();
      }));
    }));
    const Lock lock(mutex_);
    while (!outcome_ && !is_cancelled_) mutex_.Wait();
    if (is_cancelled_) return absl::CancelledError("the server is stopping");
    GCS_ASSIGN_OR_RETURN(const bool is_done, *std::exchange(outcome_, std::nullopt));
    if (is_done) return absl::OkStatus();
  }
}

}  // namespace gcs::checkpoints
