#include "server/entities/tasks/events.h"

#include <algorithm>
#include <map>

#include "server/entities/common/checks.h"
#include "server/entities/common/paging.h"
#include "server/schema/tasks.h"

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

absl::Status Merge(const v1::TaskEvents& news, v1::TaskEvents& merged) {
  GCS_RETURN_IF_ERROR(CheckOptionalIds({{"job", news.job_id()},
                                        {"actor", news.actor_id()},
                                        {"node", news.node_id()},
                                        {"worker", news.worker_id()}}));
  GCS_RETURN_IF_ERROR(CheckName("the task's name", news.name()));
  v1::TaskState state = merged.state();
  const uint64_t dropped = merged.dropped();
  for (const v1::TaskEvent& event : news.events()) {
    GCS_RETURN_IF_ERROR(CheckEnum("an event's state", event.state(), v1::TaskState_IsValid));
    state = std::max(state, event.state());
  }
  merged.MergeFrom(news);
  merged.set_runtime(v1::NODE_RUNTIME_NATIVE);
  merged.set_state(state);
  merged.set_dropped(dropped);
  return absl::OkStatus();
}

void Trim(v1::TaskEvents& attempt) {
  uint64_t dropped = attempt.dropped();
  dropped += KeepNewest(*attempt.mutable_events(), kMaxEvents);
  dropped += KeepNewest(*attempt.mutable_spans(), kMaxSpans);
  while (attempt.spans_size() > 1 && attempt.ByteSizeLong() > kMaxRecordBytes - kKiB) {
    dropped += KeepNewest(*attempt.mutable_spans(), attempt.spans_size() * 3 / 4);
  }
  attempt.set_dropped(dropped);
}

absl::Status Add(Context& context, const v1::AddTaskEventsRequest& request,
                 v1::AddTaskEventsReply& /*reply*/) {
  // Each record is written once, however many entries name it.
  std::map<std::string, v1::TaskEvents> attempts;
  for (const v1::TaskEvents& news : request.attempts()) {
    GCS_RETURN_IF_ERROR(CheckId("task", news.task_id()));
    const auto [entry, is_new] = attempts.try_emplace(AttemptKey(news.task_id(), news.attempt()));
    if (is_new)
      entry->second = context.soft.Get(kTaskEvents, entry->first).value_or(v1::TaskEvents());
    GCS_RETURN_IF_ERROR(Merge(news, entry->second));
  }
  for (auto& [key, attempt] : attempts) {
    Trim(attempt);
    GCS_RETURN_IF_ERROR(
        PutChecked(context.soft, kTaskEvents, "the attempt's record", key, attempt));
  }
  return absl::OkStatus();
}

absl::Status List(const Stats& stats, Context& context, const v1::ListTaskEventsRequest& request,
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
  selector.Where(kByJob, filter.job_id()).Where(kByState, StateValue(filter.state()));
  reply.set_evicted(stats.rows_evicted[kTaskEventsTable]);
  const auto add = [&](const state::Row& row) {
    const auto fits = [](const std::string& wanted, const std::string& actual) {
      return wanted.empty() || wanted == actual;
    };
    v1::TaskEvents attempt = kTaskEvents.Decode(row);
    const bool is_wanted = fits(filter.actor_id(), attempt.actor_id()) &&
                           fits(filter.node_id(), attempt.node_id()) &&
                           fits(filter.name(), attempt.name());
    if (is_wanted) *reply.add_attempts() = std::move(attempt);
    return is_wanted;
  };
  return ListPage(context.soft, selector, request.page(), *reply.mutable_page(), add, nullptr,
                  Delimited(filter.actor_id()) + Delimited(filter.node_id()) + filter.name());
}

}  // namespace

void RestoreAttempt(state::Transaction& soft, const state::Row& earlier) {
  v1::TaskEvents attempt = kTaskEvents.Decode(earlier);
  if (std::optional<v1::TaskEvents> news = soft.Get(kTaskEvents, earlier.key())) {
    news->set_state(std::max(attempt.state(), news->state()));
    if (attempt.runtime() == v1::NODE_RUNTIME_RAY) {
      // Ray's payloads merge by being joined, and its attempts have one event for each state.
      news->mutable_payload()->insert(0, attempt.payload());
      for (v1::TaskEvent& event : *attempt.mutable_events()) {
        if (event.state() < news->state()) event.clear_detail();
        auto& later = *news->mutable_events();
        const auto same = std::ranges::find(later, event.state(), &v1::TaskEvent::state);
        if (same == later.end()) continue;
        event.set_detail(same->detail());
        later.erase(same);
      }
    }
    attempt.MergeFrom(*news);
  }
  soft.Put(kTaskEvents, earlier.key(), attempt);
}

void AddTaskEventRules(Rules& rules, const Stats& stats) {
  rules.AddAll(Add);
  rules.AddAllWith(stats, List);
  rules.Limit<v1::AddTaskEventsRequest>(
      {kMaxRequestBytes, {{v1::AddTaskEventsRequest::kAttemptsFieldNumber, kMaxAttemptsPerCall}}});
}

}  // namespace gcs::control
