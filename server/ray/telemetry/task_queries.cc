#include "server/ray/telemetry/task_queries.h"

#include "absl/strings/match.h"
#include "server/ray/convert/records.h"
#include "server/ray/convert/tasks.h"
#include "server/schema/tasks.h"

namespace gcs::ray {
namespace {

using control::kTaskEvents;
using Filters = wire::GetTaskEventsRequest::Filters;

absl::Status Check(const Filters& filters) {
  absl::Status status;
  const auto check = [&](const auto& list) {
    for (const auto& filter : list) {
      if (wire::FilterPredicate_IsValid(filter.predicate())) continue;
      status.Update(RayError(Code::kInvalidArgument,
                             absl::StrCat("Unknown filter predicate: ", filter.predicate())));
    }
  };
  check(filters.job_filters());
  check(filters.task_filters());
  check(filters.actor_filters());
  check(filters.task_name_filters());
  check(filters.state_filters());
  for (const auto& one : filters.job_filters())
    status.Update(ReadId(kJobId, one.job_id()).status());
  for (const auto& one : filters.task_filters())
    status.Update(ReadId(kTaskId, one.task_id()).status());
  for (const auto& one : filters.actor_filters())
    status.Update(ReadId(kActorId, one.actor_id()).status());
  return status;
}

template <typename List, typename IsEqual>
bool Passes(const List& filters, IsEqual is_equal) {
  return std::ranges::all_of(filters, [&](const auto& filter) {
    return is_equal(filter) == (filter.predicate() == wire::EQUAL);
  });
}

bool Matches(const Filters& filters, const wire::TaskEvents& events) {
  const wire::TaskInfoEntry& info = events.task_info();
  if (!events.has_task_info() || (filters.exclude_driver() && info.type() == wire::DRIVER_TASK))
    return false;
  return Passes(filters.task_filters(),
                [&](const auto& one) { return one.task_id() == events.task_id(); }) &&
         Passes(filters.job_filters(),
                [&](const auto& one) { return one.job_id() == events.job_id(); }) &&
         Passes(filters.actor_filters(),
                [&](const auto& one) {
                  return OrNil(kActorId, one.actor_id()) == OrNil(kActorId, info.actor_id());
                }) &&
         Passes(filters.task_name_filters(),
                [&](const auto& one) {
                  return absl::EqualsIgnoreCase(one.task_name(), info.name());
                }) &&
         Passes(filters.state_filters(), [&](const auto& one) {
           return absl::EqualsIgnoreCase(one.state(), wire::TaskStatus_Name(StatusOf(events)));
         });
}

// The id that some filter of the list demands. Empty if none does.
template <typename List, typename Field>
std::string Demanded(const List& filters, Field field) {
  for (const auto& filter : filters) {
    if (filter.predicate() == wire::EQUAL) return std::invoke(field, filter);
  }
  return "";
}

// Those that would be dropped first come first, and the newest first among equals.
std::pair<char, uint64_t> RankOf(const state::Row& row) {
  for (const absl::string_view index_key : row.index_keys()) {
    if (state::IndexOf(index_key) != control::kEnded) continue;
    const absl::string_view order = state::IndexedValue(index_key);
    return {order[0], ~FromBigEndian(order.substr(1))};
  }
  return {};
}

int Saturate(int64_t count) { return static_cast<int>(std::min<int64_t>(count, INT_MAX)); }

// It touches nothing but its arguments, so that it can run off the loop.
void Fill(const wire::GetTaskEventsRequest& request, const std::vector<state::Row>& candidates,
          TaskEventService::Loss loss, wire::GetTaskEventsReply& reply) {
  std::vector<std::pair<std::pair<char, uint64_t>, const state::Row*>> ranked;
  ranked.reserve(candidates.size());
  for (const state::Row& row : candidates) ranked.emplace_back(RankOf(row), &row);
  std::ranges::sort(ranked);
  const int64_t limit = request.has_limit() && request.limit() >= 0 ? request.limit() : INT64_MAX;
  for (const auto& [rank, row] : ranked) {
    wire::TaskEvents events = ToRay(kTaskEvents.Decode(*row));
    if (!Matches(request.filters(), events)) {
      reply.set_num_filtered_on_gcs(reply.num_filtered_on_gcs() + 1);
    } else if (reply.events_by_task_size() < limit) {
      *reply.add_events_by_task() = std::move(events);
    } else {
      reply.set_num_truncated(reply.num_truncated() + 1);
      loss.attempts += events.has_state_updates() ? 1 : 0;
      loss.spans += events.profile_events().events_size();
    }
  }
  reply.set_num_total_stored(static_cast<int64_t>(candidates.size()));
  reply.set_num_status_task_events_dropped(Saturate(loss.attempts));
  reply.set_num_profile_task_events_dropped(Saturate(loss.spans));
}

}  // namespace

TaskQueries::TaskQueries(Routes& routes, const TaskEventService& events) : events_(events) {
  routes.Add(kSoft, this, &TaskQueries::Get);
}

absl::Status TaskQueries::Get(control::Context& context, const wire::GetTaskEventsRequest& request,
                              wire::GetTaskEventsReply& reply) const {
  const Filters& filters = request.filters();
  GCS_RETURN_IF_ERROR(Check(filters));
  const std::string task_id = Demanded(filters.task_filters(), &Filters::TaskIdFilter::task_id);
  const std::string job_id = Demanded(filters.job_filters(), &Filters::JobIdFilter::job_id);
  state::Selector selector{&kTaskEvents};
  if (task_id.empty()) {
    selector.Where(control::kByJob, job_id);
  } else {
    selector.prefix = Delimited(task_id);
  }
  const auto loss = task_id.empty() ? events_.LossOf(job_id) : TaskEventService::Loss();
  context.DeferSoftListing([&request, selector, loss, &reply](const auto& views) {
    std::vector<state::Row> candidates;
    views[kTaskEvents].Scan(selector, "", [&](const state::Row& row, absl::string_view /*key*/) {
      if (IsOfRay(row) && selector.Matches(row)) candidates.push_back(row);
      return true;
    });
    Fill(request, candidates, loss, reply);
  });
  return absl::OkStatus();
}

}  // namespace gcs::ray
