#include "server/ray/services/workers.h"

#include "server/entities/workers/workers.h"
#include "server/ray/convert/records.h"
#include "server/ray/convert/workers.h"
#include "server/schema/nodes.h"
#include "server/schema/runtime_traits.h"
#include "server/schema/workers.h"

namespace gcs::ray {
namespace {

using control::Context;
using control::kWorkers;

// The worker's record, or a new and live one.
absl::StatusOr<v1::Worker> Open(Context& context, const wire::WorkerTableData& data) {
  GCS_ASSIGN_OR_RETURN(const std::string id,
                       RequireId(kWorkerId, data.worker_address().worker_id()));
  GCS_ASSIGN_OR_RETURN(const state::Row row, FindOwn(context, kWorkers, id));
  if (row) return kWorkers.Decode(row);
  v1::Worker worker;
  worker.set_id(id);
  worker.set_state(v1::WORKER_STATE_ALIVE);
  worker.set_start_time_ms(context.now_ms);
  return worker;
}

absl::Status Add(Context& context, const wire::AddWorkerInfoRequest& request,
                 wire::AddWorkerInfoReply& /*reply*/) {
  wire::WorkerTableData data = request.worker_data();
  GCS_ASSIGN_OR_RETURN(v1::Worker worker, Open(context, data));
  // The report of its end may have come first, and death is final.
  if (worker.state() == v1::WORKER_STATE_DEAD) data.MergeFromString(worker.payload());
  GCS_RETURN_IF_ERROR(Describe(data, worker));
  GCS_RETURN_IF_ERROR(control::AdmitWorker(context, worker));
  const state::Row node = context.txn.Find(control::kNodes, worker.node_id());
  if (node && !control::IsLive(node)) {
    control::EndWorkerOfDeadNode(context, worker.node_id(),
                                 context.txn.Find(kWorkers, worker.id()));
  }
  return absl::OkStatus();
}

// A death must be recorded, so a report that is too large loses its explanation instead.
wire::WorkerTableData WithinLimit(const wire::WorkerTableData& failure) {
  const size_t size = failure.ByteSizeLong();
  if (size <= control::TraitsOf(v1::NODE_RUNTIME_RAY).max_record_bytes / 2) return failure;
  wire::WorkerTableData brief;
  *brief.mutable_worker_address() = failure.worker_address();
  brief.set_worker_type(failure.worker_type());
  brief.set_pid(failure.pid());
  brief.set_exit_type(failure.exit_type());
  brief.set_exit_detail(
      absl::StrCat("The report of its end had ", size, " bytes, too many to keep."));
  return brief;
}

absl::Status ReportFailure(Context& context, const wire::ReportWorkerFailureRequest& request,
                           wire::ReportWorkerFailureReply& /*reply*/) {
  const wire::WorkerTableData failure = WithinLimit(request.worker_failure());
  GCS_ASSIGN_OR_RETURN(v1::Worker worker, Open(context, failure));
  // A report that is sent again must not make the record grow.
  const auto stored = Unpack<wire::WorkerTableData>(worker.payload());
  if (worker.state() == v1::WORKER_STATE_DEAD && stored.has_exit_type()) return absl::OkStatus();
  wire::WorkerTableData data = stored;
  data.MergeFrom(failure);
  GCS_RETURN_IF_ERROR(Describe(data, worker));
  if (worker.state() == v1::WORKER_STATE_ALIVE) {
    control::EndWorker(context, worker, FromRay(failure.exit_type()), failure.exit_detail());
  } else {
    context.txn.Put(kWorkers, worker.id(), worker);
  }
  return absl::OkStatus();
}

absl::Status Amend(Context& context, const std::string& id,
                   absl::FunctionRef<void(wire::WorkerTableData&)> change) {
  GCS_ASSIGN_OR_RETURN(auto worker, FindOfRay(context, kWorkers, kWorkerId, id));
  if (!worker) return NotFound("worker ", Hex(id), " is not known");
  wire::WorkerTableData data = ToRay(*worker);
  change(data);
  worker->set_payload(data.SerializeAsString());
  context.txn.Put(kWorkers, id, *worker);
  return absl::OkStatus();
}

absl::Status SetDebuggerPort(Context& context, const wire::UpdateWorkerDebuggerPortRequest& request,
                             wire::UpdateWorkerDebuggerPortReply& /*reply*/) {
  return Amend(context, request.worker_id(), [&](wire::WorkerTableData& data) {
    data.set_debugger_port(request.debugger_port());
  });
}

absl::Status CountPausedThreads(Context& context,
                                const wire::UpdateWorkerNumPausedThreadsRequest& request,
                                wire::UpdateWorkerNumPausedThreadsReply& /*reply*/) {
  return Amend(context, request.worker_id(), [&](wire::WorkerTableData& data) {
    const int64_t count = int64_t{data.num_paused_threads()} + request.num_paused_threads_delta();
    data.set_num_paused_threads(std::max<int64_t>(count, 0));
  });
}

absl::Status Get(Context& context, const wire::GetWorkerInfoRequest& request,
                 wire::GetWorkerInfoReply& reply) {
  GCS_ASSIGN_OR_RETURN(const auto worker,
                       FindOfRay(context, kWorkers, kWorkerId, request.worker_id()));
  if (worker) *reply.mutable_worker_table_data() = ToRay(*worker);
  return absl::OkStatus();
}

absl::Status GetAll(Context& context, const wire::GetAllWorkerInfoRequest& request,
                    wire::GetAllWorkerInfoReply& reply) {
  const auto matches = [&](const state::Row& row) {
    if (request.filters().is_alive() && !control::IsLive(row)) return false;
    return !request.filters().exist_paused_threads() ||
           ToRay(kWorkers.Decode(row)).num_paused_threads() > 0;
  };
  const auto add = [&reply](const state::Views& /*views*/, const state::Row& row) {
    *reply.add_worker_table_data() = ToRay(kWorkers.Decode(row));
  };
  ListManyOfRay(context, kWorkers, request.limit(), matches, add, TallyIn(reply));
  return absl::OkStatus();
}

}  // namespace

void AddWorkerRoutes(Routes& routes) {
  routes.Add(kWrite, Add);
  routes.Add(kWrite, ReportFailure);
  routes.AllowLarge<wire::ReportWorkerFailureRequest>();
  routes.Add(kWrite, SetDebuggerPort);
  routes.Add(kWrite, CountPausedThreads);
  routes.Add(kRead, Get);
  routes.Add(kRead, GetAll);
}

}  // namespace gcs::ray
