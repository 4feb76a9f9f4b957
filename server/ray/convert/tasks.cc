#include "server/ray/convert/tasks.h"

#include "base/async/event.h"
#include "base/bytes.h"
#include "base/limits.h"
#include "base/terminal_text.h"
#include "server/ray/convert/records.h"

namespace gcs::ray {
namespace {

v1::TaskState FromRay(int status) {
  if (status == wire::FAILED) return v1::TASK_STATE_FAILED;
  if (status == wire::FINISHED) return v1::TASK_STATE_FINISHED;
  if (status == wire::NIL) return v1::TASK_STATE_UNSPECIFIED;
  return status >= wire::RUNNING ? v1::TASK_STATE_RUNNING : v1::TASK_STATE_PENDING;
}

// Moves the value to `ours` if that can give it back as it was.
void MoveId(IdKind kind, std::string& theirs, std::string& ours) {
  ours = ReadId(kind, theirs).value_or("");
  if (!ours.empty()) theirs.clear();
}

void MoveIdsAndName(wire::TaskEvents& news, v1::TaskEvents& attempt) {
  attempt.set_task_id(news.task_id());
  attempt.set_attempt(news.attempt_number());
  attempt.set_job_id(news.job_id());
  news.clear_task_id();
  news.clear_job_id();
  if (news.has_task_info()) {
    wire::TaskInfoEntry& info = *news.mutable_task_info();
    info.clear_task_id();
    info.clear_job_id();
    if (info.has_actor_id())
      MoveId(kActorId, *info.mutable_actor_id(), *attempt.mutable_actor_id());
    if (!info.name().empty() && info.name().size() <= kMaxNameBytes) {
      attempt.set_name(info.name());
      info.clear_name();
    }
  }
  if (!news.has_state_updates()) return;
  wire::TaskStateUpdate& update = *news.mutable_state_updates();
  if (update.has_node_id()) MoveId(kNodeId, *update.mutable_node_id(), *attempt.mutable_node_id());
  if (update.has_worker_id()) {
    MoveId(kWorkerId, *update.mutable_worker_id(), *attempt.mutable_worker_id());
  }
}

// Says what a pending task waits for, in Ray's term, and why a task has failed. A traceback's end
// says the most.
void SetDetail(const wire::TaskStateUpdate& update, v1::TaskEvents& attempt) {
  constexpr size_t kMaxDetailBytes = 500;
  for (v1::TaskEvent& event : *attempt.mutable_events()) {
    if (event.state() == v1::TASK_STATE_FAILED && update.has_error_info()) {
      const std::string plain = WithoutColours(update.error_info().error_message());
      absl::string_view error = plain;
      error.remove_prefix(error.size() - std::min(error.size(), kMaxDetailBytes));
      while (!IsUtf8(error)) error.remove_prefix(1);
      event.set_detail(std::string(error));
    } else if (event.state() < attempt.state()) {
      event.clear_detail();
    } else if (event.state() == v1::TASK_STATE_PENDING) {
      wire::TaskStatus latest = wire::NIL;
      wire::TaskStatus_Parse(event.detail(), &latest);
      for (const auto& [status, time] : update.state_ts_ns()) {
        if (status < wire::RUNNING && status > latest)
          latest = static_cast<wire::TaskStatus>(status);
      }
      event.set_detail(wire::TaskStatus_Name(latest));
    }
  }
}

// Keeps one event for each of our states, with the earliest time at which it was reported.
void AddEvents(const wire::TaskStateUpdate& update, v1::TaskEvents& attempt) {
  auto& events = *attempt.mutable_events();
  for (const auto& [status, time] : update.state_ts_ns()) {
    if (status <= wire::NIL || status > wire::FAILED) continue;
    const v1::TaskState state = FromRay(status);
    const auto known = std::ranges::find(events, state, &v1::TaskEvent::state);
    if (known != events.end() && known->time_ns() <= time) continue;
    v1::TaskEvent& event = known == events.end() ? *events.Add() : *known;
    event.set_state(state);
    event.set_time_ns(time);
    attempt.set_state(std::max(attempt.state(), state));
  }
  std::sort(events.pointer_begin(), events.pointer_end(),
            [](const auto* a, const auto* b) { return a->state() < b->state(); });
}

std::string LastPart(const std::string& dotted) { return dotted.substr(dotted.rfind('.') + 1); }

std::string ShortName(const wire::FunctionDescriptor& function) {
  const auto join = [](const std::string& owner, const std::string& name) {
    return owner.empty() ? name : owner + "." + name;
  };
  if (function.has_cpp_function_descriptor())
    return function.cpp_function_descriptor().function_name();
  if (function.has_java_function_descriptor()) {
    return join(function.java_function_descriptor().class_name(),
                function.java_function_descriptor().function_name());
  }
  const wire::PythonFunctionDescriptor& python = function.python_function_descriptor();
  return join(LastPart(python.class_name()), LastPart(python.function_name()));
}

template <typename Event>
wire::TaskEvents Identify(const Event& event, int attempt) {
  wire::TaskEvents events;
  events.set_task_id(event.task_id());
  events.set_attempt_number(attempt);
  events.set_job_id(event.job_id());
  return events;
}

template <typename Definition>
wire::TaskEvents Define(const Definition& definition, wire::TaskType type, const std::string& name,
                        const wire::FunctionDescriptor& function, absl::string_view actor_id) {
  wire::TaskEvents events = Identify(definition, definition.task_attempt());
  wire::TaskInfoEntry& info = *events.mutable_task_info();
  info.set_type(type);
  info.set_name(name);
  info.set_func_or_class_name(ShortName(function));
  info.set_language(definition.language());
  info.set_task_id(definition.task_id());
  info.set_job_id(definition.job_id());
  info.set_parent_task_id(definition.parent_task_id());
  info.set_is_detached_actor(definition.is_detached_actor());
  *info.mutable_required_resources() = definition.required_resources();
  *info.mutable_label_selector() = definition.label_selector();
  info.mutable_runtime_env_info()->set_serialized_runtime_env(definition.serialized_runtime_env());
  if (!actor_id.empty()) info.set_actor_id(std::string(actor_id));
  if (!definition.placement_group_id().empty())
    info.set_placement_group_id(definition.placement_group_id());
  if (definition.has_call_site()) info.set_call_site(definition.call_site());
  if (definition.has_fallback_strategy())
    *info.mutable_fallback_strategy() = definition.fallback_strategy();
  return events;
}

wire::TaskEvents Update(const wire::events::TaskLifecycleEvent& event) {
  wire::TaskEvents events = Identify(event, event.task_attempt());
  wire::TaskStateUpdate& update = *events.mutable_state_updates();
  if (!event.node_id().empty()) update.set_node_id(event.node_id());
  if (!event.worker_id().empty()) update.set_worker_id(event.worker_id());
  if (event.worker_pid() != 0) update.set_worker_pid(event.worker_pid());
  if (event.has_ray_error_info()) *update.mutable_error_info() = event.ray_error_info();
  if (event.has_is_debugger_paused()) update.set_is_debugger_paused(event.is_debugger_paused());
  if (event.has_actor_repr_name()) update.set_actor_repr_name(event.actor_repr_name());
  if (event.has_task_log_info()) {
    update.mutable_task_log_info()->ParseFromString(event.task_log_info().SerializeAsString());
  }
  for (const auto& transition : event.state_transitions()) {
    (*update.mutable_state_ts_ns())[transition.state()] =
        absl::ToInt64Nanoseconds(absl::Seconds(transition.timestamp().seconds()) +
                                 absl::Nanoseconds(transition.timestamp().nanos()));
  }
  return events;
}

}  // namespace

int Merge(wire::TaskEvents& news, size_t max_spans, v1::TaskEvents& attempt) {
  auto& spans = *attempt.mutable_spans();
  if (news.has_profile_events()) {
    for (const wire::ProfileEventEntry& entry : news.profile_events().events()) {
      v1::ProfileSpan& span = *spans.Add();
      span.set_name(entry.event_name());
      span.set_start_time_ns(entry.start_time());
      span.set_end_time_ns(entry.end_time());
      span.set_payload(entry.extra_data());
    }
    news.mutable_profile_events()->clear_events();
  }
  const auto dropped = static_cast<int>(spans.size() - std::min<size_t>(spans.size(), max_spans));
  spans.DeleteSubrange(0, dropped);
  attempt.set_dropped(attempt.dropped() + dropped);

  attempt.set_runtime(v1::NODE_RUNTIME_RAY);
  MoveIdsAndName(news, attempt);
  AddEvents(news.state_updates(), attempt);
  SetDetail(news.state_updates(), attempt);
  // Encoded messages merge by being joined. What is said twice is squeezed out now and then.
  std::string& payload = *attempt.mutable_payload();
  const size_t before = payload.size();
  news.AppendToString(&payload);
  if (before > 0 && before / kKiB != payload.size() / kKiB) {
    payload = Unpack<wire::TaskEvents>(payload).SerializeAsString();
  }
  return dropped;
}

wire::TaskEvents ToRay(const v1::TaskEvents& attempt) {
  auto events = Unpack<wire::TaskEvents>(attempt.payload());
  events.set_task_id(attempt.task_id());
  events.set_job_id(attempt.job_id());
  if (events.has_task_info()) {
    wire::TaskInfoEntry& info = *events.mutable_task_info();
    info.set_task_id(attempt.task_id());
    info.set_job_id(attempt.job_id());
    if (info.name().empty()) info.set_name(attempt.name());
    if (!attempt.actor_id().empty()) info.set_actor_id(attempt.actor_id());
  }
  if (!attempt.node_id().empty()) events.mutable_state_updates()->set_node_id(attempt.node_id());
  if (!attempt.worker_id().empty()) {
    events.mutable_state_updates()->set_worker_id(attempt.worker_id());
  }
  for (const v1::ProfileSpan& span : attempt.spans()) {
    wire::ProfileEventEntry& entry = *events.mutable_profile_events()->add_events();
    entry.set_event_name(span.name());
    entry.set_start_time(span.start_time_ns());
    entry.set_end_time(span.end_time_ns());
    if (!span.payload().empty()) entry.set_extra_data(span.payload());
  }
  return events;
}

wire::TaskStatus StatusOf(const wire::TaskEvents& events) {
  int status = wire::FAILED;
  while (status > wire::NIL && !events.state_updates().state_ts_ns().contains(status)) --status;
  return static_cast<wire::TaskStatus>(status);
}

std::optional<control::TaskDemand> DemandOf(const v1::TaskEvents& attempt) {
  if (attempt.runtime() != v1::NODE_RUNTIME_RAY || !attempt.actor_id().empty()) return std::nullopt;
  const auto events = Unpack<wire::TaskEvents>(attempt.payload());
  if (!events.has_task_info() || StatusOf(events) != wire::PENDING_NODE_ASSIGNMENT)
    return std::nullopt;
  const wire::TaskInfoEntry& info = events.task_info();
  control::TaskDemand demand{{}, ReadId(kGroupId, info.placement_group_id()).value_or("")};
  *demand.needs.mutable_resources() = info.required_resources();
  *demand.needs.mutable_label_selector() = info.label_selector();
  return demand;
}

std::string PayloadWithoutSecrets(const v1::TaskEvents& attempt) {
  auto events = Unpack<wire::TaskEvents>(attempt.payload());
  if (events.task_info().has_runtime_env_info()) {
    wire::RuntimeEnvInfo& environment = *events.mutable_task_info()->mutable_runtime_env_info();
    environment.Clear();
    environment.set_serialized_runtime_env("{}");
  }
  return events.SerializeAsString();
}

std::optional<wire::TaskEvents> ToTaskEvents(const wire::events::RayEvent& event) {
  if (event.has_task_definition_event()) {
    const wire::events::TaskDefinitionEvent& task = event.task_definition_event();
    // The id of the task that constructs an actor ends with the actor's.
    const absl::string_view actor_id =
        task.task_type() == wire::ACTOR_CREATION_TASK
            ? absl::ClippedSubstr(task.task_id(), kTaskId.size - kActorId.size)
            : "";
    return Define(task, task.task_type(), task.task_name(), task.task_func(), actor_id);
  }
  if (event.has_actor_task_definition_event()) {
    const wire::events::ActorTaskDefinitionEvent& task = event.actor_task_definition_event();
    return Define(task, wire::ACTOR_TASK, task.actor_task_name(), task.actor_func(),
                  task.actor_id());
  }
  if (event.has_task_lifecycle_event()) return Update(event.task_lifecycle_event());
  if (!event.has_task_profile_events()) return std::nullopt;
  const wire::events::TaskProfileEvents& profile = event.task_profile_events();
  wire::TaskEvents events = Identify(profile, profile.attempt_number());
  *events.mutable_profile_events() = profile.profile_events();
  return events;
}

}  // namespace gcs::ray
