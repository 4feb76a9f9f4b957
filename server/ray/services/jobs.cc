#include "server/ray/services/jobs.h"

#include <google/protobuf/util/json_util.h>

#include "ray/raylet.pb.h"
#include "server/entities/jobs/jobs.h"
#include "server/entities/kv/keys.h"
#include "server/ray/convert/addresses.h"
#include "server/ray/convert/jobs.h"
#include "server/ray/convert/records.h"
#include "server/ray/pubsub/channels.h"
#include "server/ray/raylet/countdown.h"
#include "server/schema/jobs.h"
#include "server/schema/nodes.h"

namespace gcs::ray {
namespace {

using control::Context;
using control::kJobs;

constexpr absl::Duration kDriverTimeout = absl::Seconds(1);
constexpr size_t kMaxEarlyEnds = 10'000;
constexpr int kJobsInATurn = 32;

absl::Status NextId(Context& context, const wire::GetNextJobIDRequest& /*request*/,
                    wire::GetNextJobIDReply& reply) {
  GCS_ASSIGN_OR_RETURN(const uint32_t number, control::IssueJobNumber(context));
  reply.set_job_id(static_cast<int>(number));
  return absl::OkStatus();
}

std::string SubmissionId(const google::protobuf::Map<std::string, std::string>& metadata) {
  const auto found = metadata.find("job_submission_id");
  return found == metadata.end() ? "" : found->second;
}

// The job manager keeps what it knows of a submitted job as JSON, under a key.
absl::Status AddSubmission(Context& context, wire::JobTableData& job) {
  const std::string id = SubmissionId(job.config().metadata());
  if (id.empty() || id.size() > kMaxNameBytes) return absl::OkStatus();
  GCS_ASSIGN_OR_RETURN(const state::Row row,
                       control::FindKey(context, "job", "_ray_internal_job_info_" + id));
  if (!row) return absl::OkStatus();
  const auto json = std::make_shared<std::string>();
  GCS_RETURN_IF_ERROR(control::ReadValue(context, row, *json));
  context.Defer(0, [json, &job] {
    google::protobuf::util::JsonParseOptions options;
    options.ignore_unknown_fields = true;
    if (!JsonStringToMessage(*json, job.mutable_job_info(), options).ok()) job.clear_job_info();
  });
  return absl::OkStatus();
}

absl::Status List(Context& context, const wire::GetAllJobInfoRequest& request,
                  wire::GetAllJobInfoReply& reply) {
  reply.Clear();
  if (request.limit() < 0) return Invalid("Invalid limit ", request.limit(), "; it is negative");
  if (request.has_limit() && request.limit() == 0) return absl::OkStatus();
  const auto matches = [&request](const state::Row& row) {
    const std::string& wanted = request.job_or_submission_id();
    return !request.has_job_or_submission_id() || wanted == Hex(row.key()) ||
           (!wanted.empty() && wanted == SubmissionId(kJobs.Decode(row).metadata()));
  };
  const auto add = [&reply](const state::Views& /*views*/, const state::Row& row) {
    *reply.add_job_info_list() = ToRay(kJobs.Decode(row));
  };
  ListManyOfRay(context, kJobs, request.limit(), matches, add, [](const Tally& /*tally*/) {});
  return absl::OkStatus();
}

}  // namespace

JobService::JobService(const Shared& shared) : shared_(shared), later_(shared.loop) {
  shared.routes.Add(kWrite, NextId);
  shared.routes.Add(kWrite, this, &JobService::Add);
  shared.routes.Add(kWrite, this, &JobService::MarkFinished);
  shared.routes.Add(kRead, this, &JobService::GetAll);
}

absl::Status JobService::Add(Context& context, const wire::AddJobRequest& request,
                             wire::AddJobReply& /*reply*/) const {
  GCS_ASSIGN_OR_RETURN(v1::Job job, FromRay(request.data()));
  GCS_ASSIGN_OR_RETURN(const state::Row known, FindOwn(context, kJobs, job.id()));
  if (known) return absl::OkStatus();
  GCS_RETURN_IF_ERROR(control::AdmitJob(context, job));
  const state::Row node = context.txn.Find(control::kNodes, job.driver().node_id());
  if (node && !control::IsLive(node)) {
    control::FinishJob(context, job, v1::JOB_END_REASON_NODE_DIED, "its driver's node is dead");
  } else if (std::ranges::find(early_ends_, job.id()) != early_ends_.end()) {
    control::FinishJob(context, job, v1::JOB_END_REASON_MARKED, "");
  }
  return absl::OkStatus();
}

void JobService::MarkFinished(const FinishCall& call) {
  const auto rule = [this, call](Context& context) {
    GCS_ASSIGN_OR_RETURN(auto job, FindOfRay(context, kJobs, kJobId, call->request.job_id()));
    if (!job) {
      context.AfterCommit([this, call] {
        if (early_ends_.size() == kMaxEarlyEnds) early_ends_.pop_front();
        early_ends_.push_back(call->request.job_id());
      });
    } else if (job->state() == v1::JOB_STATE_RUNNING) {
      control::FinishJob(context, *job, v1::JOB_END_REASON_MARKED, "");
    }
    return absl::OkStatus();
  };
  shared_.routes.Run(*call, kWrite, rule,
                     [call](const absl::Status& status) { call->Finish(status); });
}

void JobService::GetAll(const ListCall& call) {
  shared_.routes.Run(
      *call, kRead, [call](Context& context) { return List(context, call->request, call->reply); },
      [this, call](const absl::Status& status) {
        if (!status.ok()) return call->Finish(status);
        Complete(call, 0, std::make_shared<Countdown>([call] { call->Finish(); }));
      });
}

void JobService::Complete(const ListCall& call, int first,
                          const std::shared_ptr<Countdown>& answers) {
  auto& jobs = *call->reply.mutable_job_info_list();
  const int end = std::min(first + kJobsInATurn, jobs.size());
  const auto add_submissions = [call, &jobs, first, end](Context& context) {
    for (int i = first; i < end && !call->request.skip_submission_job_info_field(); ++i)
      GCS_RETURN_IF_ERROR(AddSubmission(context, jobs[i]));
    return absl::OkStatus();
  };
  const auto go_on = [this, call, &jobs, first, end, answers](const absl::Status& status) {
    if (!status.ok()) return call->Finish(status);
    for (int i = first; i < end && !call->request.skip_is_running_tasks_field(); ++i)
      AskDriver(call, jobs[i], *answers);
    if (end == jobs.size()) return;
    later_.After(absl::ZeroDuration(), [this, call, end, answers] {
      if (call->open()) Complete(call, end, answers);
    });
  };
  shared_.routes.Run(*call, kRead, add_submissions, go_on);
}

void JobService::AskDriver(const ListCall& call, wire::JobTableData& job,
                           const Countdown& answers) {
  if (job.is_dead()) return job.set_is_running_tasks(false);
  const absl::StatusOr<v1::Address> driver = FromRay(job.driver_address());
  if (!driver.ok() || driver->worker_id().empty()) return;
  shared_.peers.Call<wire::NumPendingTasksReply>(
      *driver, wire::NumPendingTasksRequest(), {.timeout = kDriverTimeout, .insist = false},
      [call, &job, tick = answers.Add()](const absl::StatusOr<wire::NumPendingTasksReply>& reply) {
        if (reply.ok() && call->open()) job.set_is_running_tasks(reply->num_pending_tasks() > 0);
        tick();
      });
}

}  // namespace gcs::ray
