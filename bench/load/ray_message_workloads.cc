#include "absl/strings/escaping.h"
#include "absl/time/clock.h"
#include "base/random.h"
#include "bench/load/ray_requests.h"
#include "ray/channels_2_57.pb.h"
#include "ray/task_events.pb.h"
#include "tools/process/process.h"

namespace gcs::bench {
namespace {

constexpr char kLogService[] = "ObservabilityPubSubService";
constexpr uint64_t kTasksPerReport = 1000;
constexpr uint64_t kWorkers = 64;

absl::Status FanOut(const Arguments& a) {
  auto& delivered = Lasting<std::atomic<uint64_t>>();
  for (uint64_t number = 0; number < a.subscribers; ++number) {
    GCS_ASSIGN_OR_RETURN(Link* const link, ConnectToRay(a));
    auto& subscriber = Lasting<RaySubscriber>(*link, kLogService, number, [&](const auto& message) {
      ExitUnlessOk(Expect(message.key_id() == kNamespace));
      ++delivered;
    });
    const auto start = [&](Pipeline::Done done) {
      subscriber.Start({wire::from_2_57::RAY_LOG_CHANNEL}, done);
    };
    GCS_RETURN_IF_ERROR(Pipeline::Run(1, 1, start, OnNetwork()).status());
  }
  GCS_ASSIGN_OR_RETURN(Link* const link, ConnectToRay(a));
  const std::string path = absl::StrCat("/ray.rpc.", kLogService, "/GcsPublish");
  const auto publish = [&](Pipeline::Done done) {
    constexpr int kLogBatchField = 11;
    constexpr int kLinesField = 5;
    wire::GcsPublishReply batch;  // Any message without fields will do.
    OtherFields(batch).AddLengthDelimited(kLinesField, a.Value(done.number));
    wire::GcsPublishRequest request;
    wire::PubMessage& message = *request.add_pub_messages();
    message.set_channel_type(wire::from_2_57::RAY_LOG_CHANNEL);
    message.set_key_id(kNamespace);
    OtherFields(message).AddLengthDelimited(kLogBatchField, batch.SerializeAsString());
    link->Call<wire::GcsPublishReply>(path, request, done);
  };
  const Meter meter(a);
  GCS_RETURN_IF_ERROR(Pipeline::Run(a.count, a.in_flight, publish, OnNetwork()).status());
  const uint64_t deliveries = a.count * a.subscribers;
  GCS_RETURN_IF_ERROR(Expect(WaitUntil([&] { return delivered == deliveries; })));
  Print({{"cpu_us", meter.server_cpu_seconds() * 1e6 / static_cast<double>(deliveries)}});
  return absl::OkStatus();
}

// A finished task, with the fields that Ray's owners and workers report of one.
wire::TaskEvents FinishedTask(Random& random, const std::string& job_id = JobId(1)) {
  wire::TaskEvents task;
  task.set_task_id(random.Bytes(8) + std::string(12, '\xff') + job_id);
  task.set_job_id(job_id);
  wire::TaskInfoEntry& info = *task.mutable_task_info();
  info.set_name("process");
  info.set_func_or_class_name("process");
  info.set_job_id(job_id);
  info.set_task_id(task.task_id());
  info.set_parent_task_id(std::string(20, '\xff') + job_id);
  (*info.mutable_required_resources())["CPU"] = 1;
  info.mutable_runtime_env_info()->set_serialized_runtime_env("{}");
  wire::TaskStateUpdate& update = *task.mutable_state_updates();
  const uint64_t worker = random.Below(kWorkers);
  update.set_node_id(Random(kWorkers + worker / 8).Bytes(28));
  update.set_worker_id(Random(worker).Bytes(28));
  update.set_worker_pid(static_cast<int>(1000 + worker));
  int64_t time = absl::ToUnixNanos(Network().Now());
  for (const int state : {wire::PENDING_ARGS_AVAIL, wire::PENDING_NODE_ASSIGNMENT,
                          wire::SUBMITTED_TO_WORKER, wire::RUNNING, wire::FINISHED}) {
    (*update.mutable_state_ts_ns())[state] = time += static_cast<int64_t>(random.Below(5'000'000));
  }
  return task;
}

// What a worker adds with Ray's default settings: where its log is, and four spans.
void AddDetail(Random& random, wire::TaskEvents& task) {
  wire::TaskStateUpdate& update = *task.mutable_state_updates();
  const std::string log =
      absl::StrCat("/tmp/ray/session_2026-01-01_12-00-00_000000_1/logs/worker-",
                   absl::BytesToHexString(update.worker_id()), "-01000000-", update.worker_pid());
  auto& log_info = OtherFields(*update.mutable_task_log_info());
  log_info.AddLengthDelimited(1, log + ".out");
  log_info.AddLengthDelimited(2, log + ".err");
  for (int offset_field = 3; offset_field <= 6; ++offset_field)
    log_info.AddVarint(offset_field, 56);
  wire::ProfileEvents& profile = *task.mutable_profile_events();
  profile.set_component_type("worker");
  profile.set_component_id(update.worker_id());
  profile.set_node_ip_address("10.0.0.1");
  int64_t time = update.state_ts_ns().at(wire::RUNNING);
  for (const char* name :
       {"task:deserialize_arguments", "task:execute", "task:store_outputs", "task::process"}) {
    wire::ProfileEventEntry& span = *profile.add_events();
    span.set_event_name(name);
    span.set_start_time(time += static_cast<int64_t>(random.Below(100'000)));
    span.set_end_time(time += static_cast<int64_t>(random.Below(100'000)));
    span.set_extra_data("{}");
  }
  profile.mutable_events(3)->set_extra_data(
      absl::StrCat(R"({"name": "__main__.process", "task_id": ")",
                   absl::BytesToHexString(task.task_id()), R"("})"));
}

template <bool kInDetail>
absl::Status ReportTasks(const Arguments& a) {
  GCS_ASSIGN_OR_RETURN(Link* const link, ConnectToRay(a));
  Random random(1);
  const auto report = [&](Pipeline::Done done) {
    wire::AddTaskEventDataRequest request;
    for (uint64_t i = 0; i < kTasksPerReport; ++i) {
      wire::TaskEvents& task = *request.mutable_data()->add_events_by_task() = FinishedTask(random);
      if (kInDetail) AddDetail(random, task);
      request.mutable_data()->set_job_id(task.job_id());
    }
    link->Call<wire::AddTaskEventDataReply>(request, done);
  };
  const Meter meter(a);
  const double before = meter.server_mebibytes();
  GCS_RETURN_IF_ERROR(Pipeline::Run(a.count / kTasksPerReport, 1, report, OnNetwork()).status());
  Print({{"mebibytes", meter.server_mebibytes() - before},
         {"cpu_us", meter.server_cpu_seconds() * 1e6 / static_cast<double>(a.count)}});
  const auto count = [&](Pipeline::Done done) {
    wire::GetTaskEventsRequest request;
    request.set_limit(1);
    link->Call<wire::GetTaskEventsReply>(request, Checking(done, [&a](const auto& reply) {
                                           return std::cmp_equal(reply.num_total_stored(), a.count);
                                         }));
  };
  return Pipeline::Run(1, 1, count, OnNetwork()).status();
}

// Starts so many jobs, and reports `count` tasks that go round them.
absl::Status ReportForJobs(const Arguments& a, Link& link, uint32_t jobs, bool are_finished) {
  for (uint32_t job = 1; job <= jobs; ++job)
    GCS_RETURN_IF_ERROR(Ask<wire::AddJobReply>(link, NewJob(job, {})).status());
  Random random(1);
  const auto report = [&](Pipeline::Done done) {
    wire::AddTaskEventDataRequest request;
    wire::TaskEventData& data = *request.mutable_data();
    data.set_job_id(JobId(1 + done.number % jobs));
    for (uint64_t i = 0; i < kTasksPerReport; ++i) {
      wire::TaskEvents& task = *data.add_events_by_task() = FinishedTask(random, data.job_id());
      if (!are_finished) task.mutable_state_updates()->mutable_state_ts_ns()->erase(wire::FINISHED);
    }
    link.Call<wire::AddTaskEventDataReply>(request, done);
  };
  return Pipeline::Run(a.count / kTasksPerReport, 1, report, OnNetwork()).status();
}

absl::Status ReportForRunningJobs(const Arguments& a) {
  GCS_ASSIGN_OR_RETURN(Link* const link, ConnectToRay(a));
  return RunPhase(a, "report", [&] { return ReportForJobs(a, *link, 4, /*are_finished=*/true); });
}

// The server fails the job's `count` unfinished attempts 15 s after its end.
absl::Status EndJobWithTasks(const Arguments& a) {
  GCS_ASSIGN_OR_RETURN(Link* const link, ConnectToRay(a));
  GCS_RETURN_IF_ERROR(ReportForJobs(a, *link, 1, /*are_finished=*/false));
  GCS_RETURN_IF_ERROR(RunPhase(a, "end", [&] {
    wire::MarkJobFinishedRequest end;
    end.set_job_id(JobId(1));
    GCS_RETURN_IF_ERROR(Ask<wire::MarkJobFinishedReply>(*link, end).status());
    absl::SleepFor(absl::Seconds(18));
    return absl::OkStatus();
  }));
  wire::GetTaskEventsRequest request;
  request.set_limit(1);
  request.mutable_filters()->add_state_filters()->set_state("FAILED");
  GCS_ASSIGN_OR_RETURN(const auto reply, Ask<wire::GetTaskEventsReply>(*link, request));
  return Expect(std::cmp_equal(reply.num_truncated() + 1, a.count));
}

// `count` tasks in jobs of a thousand. One job in ten never ends, and one task in a hundred.
absl::Status Age(const Arguments& a) {
  GCS_ASSIGN_OR_RETURN(Link* const link, ConnectToRay(a));
  Random random(1);
  const uint64_t jobs = a.count / kTasksPerReport;
  uint32_t job = 0;
  const auto run_until = [&](uint64_t percent) {
    while (job < jobs * percent / 100) {
      GCS_RETURN_IF_ERROR(Ask<wire::AddJobReply>(*link, NewJob(++job, {})).status());
      wire::AddTaskEventDataRequest request;
      wire::TaskEventData& data = *request.mutable_data();
      data.set_job_id(JobId(job));
      for (uint64_t i = 0; i < kTasksPerReport; ++i) {
        wire::TaskEvents& task = *data.add_events_by_task() = FinishedTask(random, data.job_id());
        if (i % 100 == 0)
          task.mutable_state_updates()->mutable_state_ts_ns()->erase(wire::FINISHED);
      }
      GCS_RETURN_IF_ERROR(Ask<wire::AddTaskEventDataReply>(*link, request).status());
      wire::MarkJobFinishedRequest end;
      end.set_job_id(data.job_id());
      if (job % 10 != 0) GCS_RETURN_IF_ERROR(Ask<wire::MarkJobFinishedReply>(*link, end).status());
    }
    return absl::OkStatus();
  };
  GCS_RETURN_IF_ERROR(RunPhase(a, "all", [&] {
    // The first and the last tenth are as long, and both begin with the table full.
    for (const auto& [phase, percent] :
         {std::pair("filling", 5), {"young", 15}, {"half", 50}, {"ageing", 90}, {"old", 100}}) {
      GCS_RETURN_IF_ERROR(RunPhase(a, phase, [&] { return run_until(percent); }));
    }
    return absl::OkStatus();
  }));
  wire::GetAllJobInfoRequest listing;
  listing.set_skip_is_running_tasks_field(true);
  return RunPhase(a, "jobs", [&] { return Ask<Unparsed>(*link, listing).status(); });
}

}  // namespace

void AddRayMessageWorkloads(Workloads& workloads) {
  workloads.insert({{"ray-fan-out", FanOut},
                    {"ray-ageing", Age},
                    {"ray-job-ends", EndJobWithTasks},
                    {"ray-running-jobs", ReportForRunningJobs},
                    {"ray-tasks", ReportTasks<false>},
                    {"ray-tasks-in-detail", ReportTasks<true>}});
}

}  // namespace gcs::bench
