#include "server/ray/events/export_events.h"

#include "base/log.h"
#include "server/ray/convert/actors.h"
#include "server/ray/convert/jobs.h"
#include "server/ray/convert/nodes.h"
#include "server/ray/convert/records.h"
#include "server/ray/convert/workers.h"
#include "server/ray/events/aggregator_sink.h"
#include "server/ray/events/file_sink.h"
#include "server/ray/events/formats.h"
#include "server/ray/raylet/head_agent.h"

namespace gcs::ray {
namespace {

RestartReason WhyRestarted(const v1::Actor& before, const v1::Actor& after) {
  using Lifecycle = wire::events::ActorLifecycleEvent;
  if (after.num_lineage_restarts() > before.num_lineage_restarts())
    return Lifecycle::LINEAGE_RECONSTRUCTION;
  return after.num_preemption_restarts() > before.num_preemption_restarts()
             ? Lifecycle::NODE_PREEMPTION
             : Lifecycle::ACTOR_FAILURE;
}

// A worker's record may begin with a lease or with its end, before the worker has described itself.
bool HasDescribedItself(const v1::Worker& worker) {
  return Unpack<wire::WorkerTableData>(worker.payload()).start_time_ms() != 0;
}

}  // namespace

ExportEvents::ExportEvents(const Shared& shared, PeerTransport& transport,
                           const std::string& log_directory)
    : shared_(shared) {
  const RayConfig& config = shared.settings.config;
  if (config.send_events) {
    aggregator_ = std::make_unique<AggregatorSink>(shared, transport);
    return;
  }
  const auto open = [&](const char* source) -> std::unique_ptr<FileSink> {
    if (!config.write_export_files && std::ranges::count(config.export_files, source) == 0)
      return nullptr;
    if (!log_directory.empty())
      return std::make_unique<FileSink>(shared, log_directory + "/export_events", source);
    Log(Severity::kWarning, "no ", source, " events are written: Ray has not started this server");
    return nullptr;
  };
  node_file_ = open("EXPORT_NODE");
  actor_file_ = open("EXPORT_ACTOR");
  job_file_ = open("EXPORT_DRIVER_JOB");
}

ExportEvents::~ExportEvents() = default;

void ExportEvents::OnNodeAppeared(const v1::Node& node) {
  if (!aggregator_) return;
  if (const auto agent = HeadAgentOn(shared_.settings, node))
    aggregator_->SetHead(node.id(), *agent);
}

void ExportEvents::OnNode(const control::NodeEvent& change) {
  if ((!aggregator_ && !node_file_) || !change.after) return;
  const bool is_draining = change.record().has_drain();
  const bool starts_draining = is_draining && !change.old_record().has_drain() &&
                               shared_.settings.release.Has(RayTrait::kDrainEvents);
  if (!change.begins() && !change.ends() && !starts_draining) return;
  const wire::GcsNodeInfo node = ToRay(change.record());
  if (node_file_) return node_file_->Add(ForFile(node));
  if (change.begins()) aggregator_->Add(Definition(shared_.loop.Now(), node));
  aggregator_->Add(Transition(shared_.loop.Now(), node, is_draining));
}

void ExportEvents::OnActor(const control::ActorEvent& change) {
  if ((!aggregator_ && !actor_file_) || !change.after) return;
  const v1::Actor& before = change.old_record();
  const v1::Actor& after = change.record();
  if (before.state() == after.state() && before.num_restarts() == after.num_restarts()) return;
  const wire::ActorTableData actor = ToRay(shared_.durable.views(), after);
  if (actor_file_) return actor_file_->Add(ForFile(actor));
  if (change.begins()) aggregator_->Add(Definition(shared_.loop.Now(), actor));
  aggregator_->Add(Transition(shared_.loop.Now(), actor, WhyRestarted(before, after)));
}

void ExportEvents::OnJob(const control::JobEvent& change) {
  if ((!aggregator_ && !job_file_) || (!change.begins() && !change.ends())) return;
  const wire::JobTableData job = ToRay(change.record());
  if (job_file_) return job_file_->Add(ForFile(job));
  if (change.begins()) aggregator_->Add(Definition(shared_.loop.Now(), job));
  aggregator_->Add(Transition(shared_.loop.Now(), job));
}

void ExportEvents::OnWorker(const control::WorkerEvent& change) {
  if (!aggregator_ || !change.after || !shared_.settings.release.Has(RayTrait::kWorkerEvents) ||
      change.record().is_driver()) {
    return;
  }
  const bool is_new =
      HasDescribedItself(change.record()) && !HasDescribedItself(change.old_record());
  if (!is_new && !change.ends()) return;
  const wire::WorkerTableData worker = ToRay(change.record());
  if (is_new) aggregator_->Add(Definition(shared_.loop.Now(), worker));
  if (worker.is_alive() || change.ends()) aggregator_->Add(Transition(shared_.loop.Now(), worker));
}

void ExportEvents::Close(Work done) { aggregator_ ? aggregator_->Close(std::move(done)) : done(); }

uint64_t ExportEvents::dropped() const {
  uint64_t count = aggregator_ ? aggregator_->dropped() : 0;
  for (const FileSink* file : {node_file_.get(), actor_file_.get(), job_file_.get()})
    count += file == nullptr ? 0 : file->dropped();
  return count;
}

}  // namespace gcs::ray
