#include "server/entities/workers/workers.h"

#include "server/engine/cleanups.h"
#include "server/entities/common/checks.h"
#include "server/entities/common/filters.h"
#include "server/entities/common/paging.h"
#include "server/schema/nodes.h"
#include "server/schema/workers.h"

namespace gcs::control {
namespace {

absl::Status Add(Context& context, const v1::AddWorkerRequest& request, v1::AddWorkerReply& reply) {
  v1::Worker worker = request.worker();
  GCS_RETURN_IF_ERROR(RequireNew(context.txn, kWorkers, "worker", worker.id()));

  GCS_RETURN_IF_ERROR(RequireLive(context.txn, kNodes, "node", worker.node_id()));
  worker.set_state(v1::WORKER_STATE_ALIVE);
  worker.set_runtime(v1::NODE_RUNTIME_NATIVE);
  worker.set_namespace_(context.NamespaceOfNode(worker.node_id()));
  worker.clear_exit_type();
  worker.clear_exit_detail();
  worker.set_start_time_ms(context.now_ms);
  worker.clear_end_time_ms();
  reply.set_revision(context.txn.revision());
  return AdmitWorker(context, worker);
}

absl::Status ReportFailure(Context& context, const v1::ReportWorkerFailureRequest& request,
                           v1::ReportWorkerFailureReply& reply) {
  GCS_RETURN_IF_ERROR(CheckEnum("the exit type", request.exit_type(), v1::WorkerExitType_IsValid));
  GCS_RETURN_IF_ERROR(CheckSize("the exit detail", request.exit_detail().size(), kMaxMessageBytes));
  v1::Worker worker;
  GCS_RETURN_IF_ERROR(
      Require(context.txn, kWorkers, "worker", request.worker_id(), worker, request.if_revision()));
  if (worker.state() == v1::WORKER_STATE_ALIVE) {
    const bool has_type = request.exit_type() != v1::WORKER_EXIT_TYPE_UNSPECIFIED;
    EndWorker(context, worker, has_type ? request.exit_type() : v1::WORKER_EXIT_TYPE_SYSTEM_ERROR,
              request.exit_detail());
  }
  reply.set_revision(worker.revision());
  return absl::OkStatus();
}

absl::Status Get(Context& context, const v1::GetWorkerRequest& request, v1::GetWorkerReply& reply) {
  return Require(context.txn, kWorkers, "worker", request.worker_id(), *reply.mutable_worker());
}

absl::Status List(Context& context, const v1::ListWorkersRequest& request,
                  v1::ListWorkersReply& reply) {
  GCS_ASSIGN_OR_RETURN(const state::Selector selector, Select(kWorkers, request.filter()));
  return ListRecords(context.txn, kWorkers, selector, request.page(), *reply.mutable_page(),
                     *reply.mutable_workers());
}

FeedOrError Watch(Context& context, const v1::WatchWorkersRequest& request) {
  GCS_RETURN_IF_ERROR(CheckOptionalId("worker", request.worker_id()));
  GCS_ASSIGN_OR_RETURN(state::Selector selector, Select(kWorkers, request.filter()));
  return context.Watch(selector.Only(request.worker_id()), ResumeFrom(request));
}

}  // namespace

void AddWorkerRules(Rules& rules) { rules.AddAll(Add, ReportFailure, Get, List, Watch); }

absl::Status AdmitWorker(Context& context, v1::Worker& worker) {
  GCS_RETURN_IF_ERROR(AwaitCleanup(context, Cleanup::kWorker, worker.id()));
  GCS_RETURN_IF_ERROR(CheckOptionalId("job", worker.job_id()));
  return PutChecked(context.txn, kWorkers, "the worker", worker.id(), worker);
}

void EndWorker(Context& context, v1::Worker& worker, v1::WorkerExitType type, std::string detail) {
  worker.set_state(v1::WORKER_STATE_DEAD);
  worker.set_exit_type(type);
  worker.set_exit_detail(std::move(detail));
  worker.set_end_time_ms(context.now_ms);
  context.txn.Put(kWorkers, worker.id(), worker);
  StartCleanup(context, Cleanup::kWorker, worker.id());
}

void EndWorkerIfLive(Context& context, absl::string_view worker_id, v1::WorkerExitType type,
                     std::string detail) {
  const state::Row row = context.txn.Find(kWorkers, worker_id);
  if (!IsLive(row)) return;
  v1::Worker worker = kWorkers.Decode(row);
  EndWorker(context, worker, type, std::move(detail));
}

void EndWorkerOfDeadNode(Context& context, absl::string_view node_id, const state::Row& worker) {
  EndWorkerIfLive(context, worker.key(), v1::WORKER_EXIT_TYPE_NODE_DIED,
                  absl::StrCat("node ", Quoted(node_id), " died"));
}

}  // namespace gcs::control
