#include "server/control/task_events.h"

#include <algorithm>

#include "server/control/checks.h"
#include "server/control/paging.h"
#include "server/control/tasks.h"

namespace gcs::control {
namespace {

constexpr int kMaxAttemptsPerCall = 1024;
constexpr int kMaxEvents = 100;
constexpr int kMaxSpans = 1000;

// Returns how many it dropped.
template <typename Item>
int KeepNewest(google::protobuf::RepeatedPtrField<Item>& items, int count) {
  const int excess = std::max(items.size() - count, 0);
  items.DeleteSubrange(0, excess);
  return excess;
}

absl::Status Merge(Context& context, const v1::TaskEvents& news) {
  GCS_RETURN_IF_ERROR(CheckId("task", news.task_id()));
  GCS_RETURN_IF_ERROR(CheckOptionalIds({{"job", news.job_id()},
                                        {"actor", news.actor_id()},
                                        {"node", news.node_id()},
                                        {"worker", news.worker_id()}}));
  GCS_RETURN_IF_ERROR(CheckName("the task's name", news.name()));
  const std::string key = Delimited(news.task_id()) + BigEndian(news.attempt());
  v1::TaskEvents merged = context.soft.Get(kTaskEvents, key).value_or(v1::TaskEvents());
  v1::TaskState state = merged.state();
  uint64_t dropped = merged.dropped();
  for (const v1::TaskEvent& event : news.events()) {
    GCS_RETURN_IF_ERROR(CheckEnum("an event's state", event.state(), v1::TaskState_IsValid));
    state = std::max(state, event.state());
  }
  merged.MergeFrom(news);
  dropped += KeepNewest(*merged.mutable_events(), kMaxEvents);
  dropped += KeepNewest(*merged.mutable_spans(), kMaxSpans);
  // Earlier spans also give way to keep the record within its size.
  while (merged.spans_size() > news.spans_size() &&
         merged.ByteSizeLong() > kMaxRecordBytes - kKiB) {
    dropped += KeepNewest(*merged.mutable_spans(), (merged.spans_size() + news.spans_size()) / 2);
  }
  merged.set_state(state);
  merged.set_dropped(dropped);
  return PutChecked(context.soft, kTaskEvents, "the attempt's record", key, merged);
}

absl::Status Add(Context& context, const v1::AddTaskEventsRequest& request,
                 v1::AddTaskEventsReply& /*reply*/) {
  if (request.attempts_size() > kMaxAttemptsPerCall) {
    return Invalid("one call takes up to ", kMaxAttemptsPerCall, " attempts, not ",
                   request.attempts_size());
  }
  for (const v1::TaskEvents& news : request.attempts()) GCS_RETURN_IF_ERROR(Merge(context, news));
  return absl::OkStatus();
}

absl::Status List(Context& context, const v1::ListTaskEventsRequest& request,
                  v1::ListTaskEventsReply& reply) {
  const v1::TaskEventsFilter& filter = request.filter();
  GCS_RETURN_IF_ERROR(CheckOptionalIds({{"task", filter.task_id()},
                                        {"job", filter.job_id()},
                                        {"actor", filter.actor_id()},
                                        {"node", filter.node_id()}}));
  GCS_RETURN_IF_ERROR(CheckName("the task's name", filter.name()));
  GCS_RETURN_IF_ERROR(CheckEnum("the state", filter.state(), v1::TaskState_IsValid));
  state::Selector selector{&kTaskEvents};
  if (!filter.task_id().empty()) selector.prefix = Delimited(filter.task_id());
  selector.Where(kByActor, filter.actor_id())
      .Where(kByNode, filter.node_id())
      .Where(kByName, filter.name())
      .Where(kByJob, filter.job_id())
      .Where(kByState, StateTerm(filter.state()));
  reply.set_evicted(context.world.rows_evicted[kTaskEventsTable]);
  return ListRecords(context.soft, kTaskEvents, selector, request.page(), *reply.mutable_page(),
                     *reply.mutable_attempts());
}

}  // namespace

void IndexTaskEvents(const v1::TaskEvents& events, state::Terms& terms) {
  terms.Add(kByJob, events.job_id());
  terms.Add(kByActor, events.actor_id());
  terms.Add(kByNode, events.node_id());
  terms.Add(kByName, events.name());
  terms.Add(kByState, StateTerm(events.state()));
  // Any attempt may be dropped, but those that have ended go first.
  terms.Add(kEnded, (HasEnded(events.state()) ? "0" : "1") + BigEndian(events.revision()));
}

void AddTaskEventRules(Rules& rules) { rules.AddAll(Add, List); }

}  // namespace gcs::control
