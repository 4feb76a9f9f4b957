#include "server/ray/telemetry/task_events.h"

#include "ray/event_export.pb.h"  // For the service of AddEvents.
#include "server/ray/convert/records.h"
#include "server/ray/convert/tasks.h"
#include "server/ray/convert/workers.h"
#include "server/schema/jobs.h"
#include "server/schema/tasks.h"
#include "server/schema/workers.h"
#include "server/state/walk.h"

namespace gcs::ray {
namespace {

using control::kTaskEvents;

// Past this an attempt counts as lost, so that repeated reports cannot make it grow without end.
constexpr size_t kMaxAttemptBytes = 16 * kMiB;
constexpr uint64_t kMostLostKeys = 100'000'000;
// With more reports waiting, the oldest is taken in at once, so that they do not pile up.
constexpr size_t kMostWaitingReports = 64;

std::string KeyOf(const std::string& task_id, int attempt) {
  return control::AttemptKey(task_id, static_cast<uint32_t>(attempt));
}

// A task's id ends with its job's.
std::string JobOf(absl::string_view task_id) {
  return std::string(task_id.substr(kTaskId.size - kJobId.size));
}

}  // namespace

TaskEventService::TaskEventService(const Shared& shared)
    : shared_(shared),
      lost_(std::min(shared.settings.config.lost_attempts_per_job, kMostLostKeys)),
      reports_(shared.loop, "taking in task events"),
      failures_(shared.loop, "failing unfinished tasks"),
      later_(shared.loop) {
  shared.routes.Add(kSoft, this, &TaskEventService::AddData);
  shared.routes.Add(kSoft, this, &TaskEventService::AddEvents);
  shared.routes.AllowLarge<wire::AddTaskEventDataRequest>();
  shared.routes.AllowLarge<wire::events::AddEventsRequest>();
}

void TaskEventService::OnAttemptDropped(const state::Row& row) {
  --stored_;
  kTaskEvents.Decode(row, attempt_);
  RecordLoss(attempt_.job_id(), row.key());
  RecordLostSpans(attempt_.job_id(), attempt_.spans_size());
}

void TaskEventService::AddData(
    const CallPtr<wire::AddTaskEventDataRequest, wire::AddTaskEventDataReply>& call) {
  wire::TaskEventData& data = *call->request.mutable_data();
  const absl::StatusOr<std::string> job_id = ReadId(kJobId, data.job_id());
  if (!job_id.ok()) return call->Finish(job_id.status());
  RecordLostSpans(*job_id, std::max(data.num_profile_events_dropped(), 0));
  const int dropped = data.dropped_task_attempts_size();
  TakeIn(call, dropped + data.events_by_task_size(),
         [this, &data, dropped](state::Transaction& soft, int part) {
           if (part < dropped) return Drop(soft, data.dropped_task_attempts(part));
           wire::TaskEvents news = std::move(*data.mutable_events_by_task(part - dropped));
           Add(soft, news);
         });
}

void TaskEventService::AddEvents(
    const CallPtr<wire::events::AddEventsRequest, wire::events::AddEventsReply>& call) {
  wire::events::RayEventsData& data = *call->request.mutable_events_data();
  const int dropped = data.task_events_metadata().dropped_task_attempts_size();
  TakeIn(call, dropped + data.events_size(),
         [this, &data, dropped](state::Transaction& soft, int part) {
           if (part < dropped)
             return Drop(soft, data.task_events_metadata().dropped_task_attempts(part));
           const wire::events::RayEvent event = std::move(*data.mutable_events(part - dropped));
           if (std::optional<wire::TaskEvents> news = ToTaskEvents(event)) Add(soft, *news);
         });
}

void TaskEventService::TakeIn(const std::shared_ptr<AnyCall>& call, int parts,
                              std::function<void(state::Transaction&, int part)> take) {
  SlicedWork work = [this, call, charge = std::move(call->charge), parts, take = std::move(take),
                     next = 0](TimeSlice& slice) mutable {
    shared_.runner.Apply([&](control::Context& context) {
      while (next < parts && slice.TakeStep()) take(context.soft, next++);
    });
    if (next == parts) call->Finish();
    return next == parts;
  };
  reports_.Add(std::move(work));
  while (reports_.size() > kMostWaitingReports) reports_.RunSliceNow(shared_.loop);
}

void TaskEventService::Add(state::Transaction& soft, wire::TaskEvents& news) {
  if (!RequireId(kTaskId, news.task_id()).ok() || !RequireId(kJobId, news.job_id()).ok()) return;
  ++reported_;
  const std::string job_id = news.job_id();
  const std::string key = KeyOf(news.task_id(), news.attempt_number());
  if (const auto loss = by_job_.find(job_id);
      loss != by_job_.end() && !loss->second.closed && lost_.Contains(key)) {
    return RecordLostSpans(job_id, news.profile_events().events_size());
  }
  if (news.has_task_info() && news.attempt_number() == 0 &&
      wire::TaskType_IsValid(news.task_info().type())) {
    ++counts_[news.task_info().type()];
  }
  attempt_.Clear();
  if (const state::Row known = soft.Find(kTaskEvents, key)) kTaskEvents.Decode(known, attempt_);
  RecordLostSpans(job_id, Merge(news, shared_.settings.config.spans_per_attempt, attempt_));
  if (soft.Put(kTaskEvents, key, attempt_) > kMaxAttemptBytes) soft.Erase(kTaskEvents, key);
}

void TaskEventService::Drop(state::Transaction& soft, const wire::TaskAttempt& attempt) {
  if (!RequireId(kTaskId, attempt.task_id()).ok()) return;
  const std::string key = KeyOf(attempt.task_id(), attempt.attempt_number());
  RecordLoss(JobOf(attempt.task_id()), key);
  soft.Erase(kTaskEvents, key);
}

TaskEventService::JobLoss* TaskEventService::Ledger(const std::string& job_id) {
  if (const auto found = by_job_.find(job_id); found != by_job_.end()) return &found->second;
  return shared_.durable.Find(control::kJobs, job_id) ? &by_job_[job_id] : nullptr;
}

void TaskEventService::RecordLoss(const std::string& job_id, absl::string_view key) {
  JobLoss* loss = Ledger(job_id);
  if (loss != nullptr && !loss->closed && !lost_.Insert(key)) return;
  ++total_.attempts;
  if (loss != nullptr) ++loss->attempts;
}

void TaskEventService::RecordLostSpans(const std::string& job_id, int count) {
  if (count == 0) return;
  total_.spans += count;
  if (JobLoss* loss = Ledger(job_id)) loss->spans += count;
}

TaskEventService::Loss TaskEventService::LossOf(const std::string& job_id) const {
  if (job_id.empty()) return total_;
  const auto found = by_job_.find(job_id);
  return found == by_job_.end() ? Loss() : Loss{found->second.attempts, found->second.spans};
}

// The delays give the last reports of a worker and of a job the time to arrive.
void TaskEventService::OnWorkerEnded(const state::Row& row) {
  later_.After(shared_.settings.config.fail_tasks_after_worker, [this, row] {
    const wire::WorkerTableData worker = ToRay(control::kWorkers.Decode(row));
    FailUnfinished(
        state::Selector{&kTaskEvents}.Where(control::kByWorker, row.key()),
        static_cast<int64_t>(worker.end_time_ms()),
        absl::StrCat("Worker running the task (", Hex(row.key()),
                     ") died with exit_type: ", wire::WorkerExitType_Name(worker.exit_type()),
                     " with error_message: ", worker.exit_detail()));
  });
}

void TaskEventService::OnJobEnded(const v1::Job& job) {
  later_.After(shared_.settings.config.fail_tasks_after_job, [this, job_id = job.id(),
                                                              end_ms = job.end_time_ms()] {
    FailUnfinished(state::Selector{&kTaskEvents}.Where(control::kByOwnerJob, job_id), end_ms,
                   absl::StrCat("Job finishes (", Hex(job_id),
                                ") as driver exits, with this task unfinished."));
    if (JobLoss* loss = Ledger(job_id)) loss->closed = true;
  });
}

void TaskEventService::OnAttemptsRestored() {
  shared_.runner.Apply([&](control::Context& context) {
    const state::RowTree& index = context.soft.Peek(kTaskEvents).index;
    const auto for_each_ended = [&](state::Index holders, const state::TableSpec& table,
                                    auto visit) {
      for (auto at = index.Seek(state::IndexPrefix(holders));
           at.valid() && state::IndexOf(at.row().key()) == holders;) {
        const absl::string_view key = at.row().key().substr(0, state::IndexKeySize(at.row().key()));
        const state::Row& holder = shared_.durable.Find(table, state::IndexedValue(key));
        if (holder && IsOfRay(holder) && !control::IsLive(holder)) visit(holder);
        at = index.Seek(absl::StrCat(key, "\xff"));
      }
    };
    for_each_ended(control::kByWorker, control::kWorkers,
                   [this](const state::Row& worker) { OnWorkerEnded(worker); });
    for_each_ended(control::kByOwnerJob, control::kJobs,
                   [this](const state::Row& job) { OnJobEnded(control::kJobs.Decode(job)); });
  });
}

void TaskEventService::FailUnfinished(const state::Selector& selector, int64_t time_ms,
                                      const std::string& why) {
  wire::TaskEvents failure;
  wire::TaskStateUpdate& update = *failure.mutable_state_updates();
  (*update.mutable_state_ts_ns())[wire::FAILED] =
      absl::ToInt64Nanoseconds(absl::Milliseconds(time_ms));
  update.mutable_error_info()->set_error_type(wire::WORKER_DIED);
  update.mutable_error_info()->set_error_message(why);

  SlicedWork fail = [this, failure, walk = state::Walk(selector)](TimeSlice& slice) mutable {
    bool has_finished = false;
    shared_.runner.Apply([&](control::Context& context) {
      has_finished = walk.Resume(slice, context.soft, [&](const state::Row& row) {
        if (!IsOfRay(row)) return;
        kTaskEvents.Decode(row, attempt_);
        failure.set_task_id(attempt_.task_id());
        failure.set_attempt_number(static_cast<int>(attempt_.attempt()));
        failure.set_job_id(attempt_.job_id());
        Merge(failure, SIZE_MAX, attempt_);
        context.soft.Put(kTaskEvents, row.key(), attempt_);
      });
    });
    return has_finished;
  };
  // A report that has come already may say that a task has finished.
  reports_.Add([this, fail = std::move(fail)](TimeSlice& /*slice*/) mutable {
    failures_.Add(std::move(fail));
    return true;
  });
}

}  // namespace gcs::ray
