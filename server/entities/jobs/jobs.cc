#include "server/entities/jobs/jobs.h"

#include "server/engine/cleanups.h"
#include "server/entities/common/checks.h"
#include "server/entities/common/paging.h"
#include "server/schema/actors.h"
#include "server/schema/counters.h"
#include "server/schema/jobs.h"
#include "server/schema/nodes.h"

namespace gcs::control {
namespace {

bool HasActors(Context& context, absl::string_view job_id) {
  return static_cast<bool>(
      context.txn.First(state::Selector{&kActors}.Where(kRegisteredByJob, job_id)));
}

absl::Status NextId(Context& context, const v1::NextJobIdRequest& /*request*/,
                    v1::NextJobIdReply& reply) {
  GCS_ASSIGN_OR_RETURN(const uint32_t number, IssueJobNumber(context));
  const std::string big_endian = BigEndian(number);
  reply.set_number(number);
  reply.set_job_id(std::string(big_endian.rbegin(), big_endian.rbegin() + 4));
  return absl::OkStatus();
}

absl::Status Add(Context& context, const v1::AddJobRequest& request, v1::AddJobReply& reply) {
  v1::Job job = request.job();
  GCS_RETURN_IF_ERROR(RequireNew(context.txn, kJobs, "job", job.id()));

  if (!job.driver().node_id().empty()) {
    GCS_RETURN_IF_ERROR(RequireLive(context.txn, kNodes, "node", job.driver().node_id()));
  }
  job.set_state(v1::JOB_STATE_RUNNING);
  job.set_runtime(v1::NODE_RUNTIME_NATIVE);
  job.clear_has_actors();
  job.clear_end_reason();
  job.clear_end_message();
  job.clear_end_time_ms();
  reply.set_revision(context.txn.revision());
  return AdmitJob(context, job);
}

absl::Status MarkFinished(Context& context, const v1::MarkJobFinishedRequest& request,
                          v1::MarkJobFinishedReply& reply) {
  GCS_RETURN_IF_ERROR(CheckSize("the message", request.message().size(), kMaxMessageBytes));
  v1::Job job;
  GCS_RETURN_IF_ERROR(
      Require(context.txn, kJobs, "job", request.job_id(), job, request.if_revision()));
  if (job.state() == v1::JOB_STATE_RUNNING)
    FinishJob(context, job, v1::JOB_END_REASON_MARKED, request.message());
  reply.set_revision(job.revision());
  return absl::OkStatus();
}

absl::Status Get(Context& context, const v1::GetJobRequest& request, v1::GetJobReply& reply) {
  return Require(context.txn, kJobs, "job", request.job_id(), *reply.mutable_job());
}

absl::Status List(Context& context, const v1::ListJobsRequest& request, v1::ListJobsReply& reply) {
  GCS_RETURN_IF_ERROR(CheckEnum("the state", request.state(), v1::JobState_IsValid));
  return ListRecords(context.txn, kJobs,
                     state::Selector{&kJobs}.Where(kByState, StateValue(request.state())),
                     request.page(), *reply.mutable_page(), *reply.mutable_jobs());
}

FeedOrError Watch(Context& context, const v1::WatchJobsRequest& request) {
  GCS_RETURN_IF_ERROR(CheckOptionalId("job", request.job_id()));
  return context.Watch(state::Selector{&kJobs}.Only(request.job_id()), ResumeFrom(request));
}

}  // namespace

void AddJobRules(Rules& rules) { rules.AddAll(NextId, Add, MarkFinished, Get, List, Watch); }

absl::Status AdmitJob(Context& context, v1::Job& job) {
  GCS_RETURN_IF_ERROR(AwaitCleanup(context, Cleanup::kJob, job.id()));
  GCS_RETURN_IF_ERROR(CheckName("the namespace", job.namespace_()));
  job.set_start_time_ms(context.now_ms);
  return PutChecked(context.txn, kJobs, "the job", job.id(), job);
}

absl::StatusOr<uint32_t> IssueJobNumber(Context& context) {
  const uint64_t number = ReadCounter(context.txn, kLastJobNumber) + 1;
  // All ones is Ray's nil id.
  if (number >= UINT32_MAX) return Exhausted("every job number has been issued");
  WriteCounter(context.txn, kLastJobNumber, number);
  return number;
}

void FinishJob(Context& context, v1::Job& job, v1::JobEndReason reason, std::string message) {
  job.set_end_reason(reason);
  job.set_state(v1::JOB_STATE_FINISHED);
  job.set_end_message(std::move(message));
  job.set_end_time_ms(context.now_ms);
  job.set_has_actors(HasActors(context, job.id()));
  context.txn.Put(kJobs, job.id(), job);
  StartCleanup(context, Cleanup::kJob, job.id());
}

void RecountActorsOfJob(Context& context, absl::string_view job_id) {
  const state::Row row = context.txn.Find(kJobs, job_id);
  if (!row || IsLive(row)) return;
  v1::Job job = kJobs.Decode(row);
  if (job.has_actors() == HasActors(context, job_id)) return;
  job.set_has_actors(!job.has_actors());
  context.txn.Put(kJobs, job_id, job);
}

void FinishJobOfDeadNode(Context& context, absl::string_view node_id, const state::Row& job) {
  v1::Job record = kJobs.Decode(job);
  FinishJob(context, record, v1::JOB_END_REASON_NODE_DIED,
            absl::StrCat("its driver's node ", Quoted(node_id), " died"));
}

}  // namespace gcs::control
