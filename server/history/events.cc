#include "server/history/events.h"

#include <cstring>

#include "absl/strings/str_replace.h"
#include "base/terminal_text.h"
#include "gcs/v1/message.pb.h"
#include "proto/enums.h"
#include "server/engine/rule_runner.h"
#include "server/history/entries.h"
#include "server/schema/actors.h"
#include "server/schema/groups.h"
#include "server/schema/jobs.h"
#include "server/schema/keys.h"
#include "server/schema/nodes.h"
#include "server/schema/objects.h"
#include "server/schema/tasks.h"
#include "server/schema/workers.h"

namespace gcs::history {
namespace {

using Event = v1::HistoryEvent;

constexpr size_t kMaxDetailBytes = 4 * kKiB;
// For the keys whose writer is not known.
constexpr absl::string_view kRayNamespaces[] = {"__autoscaler", "cluster", "dashboard",
                                                "fun",          "job",     "serve",
                                                "session",      "tracing", "usage_stats"};

struct Described {
  Event event{};
  bool is_routine = false;
  // Beside its job and its node.
  std::vector<std::string> other_ids{};
};

Event::Kind KindOf(const Entry& entry) {
  if (entry.type == Entry::kError) return Event::KIND_ERROR;
  if (entry.type == Entry::kLeader) return Event::KIND_LEADER;
  switch (entry.table) {
    case control::kKeysTable:
      return Event::KIND_KEY;
    case control::kNodesTable:
      return Event::KIND_NODE;
    case control::kJobsTable:
      return Event::KIND_JOB;
    case control::kWorkersTable:
      return Event::KIND_WORKER;
    case control::kActorsTable:
      return Event::KIND_ACTOR;
    case control::kGroupsTable:
      return Event::KIND_GROUP;
    case control::kTasksTable:
      return Event::KIND_TASK;
    case control::kTaskEventsTable:
      return entry.type == Entry::kErased ? Event::KIND_UNSPECIFIED : Event::KIND_ATTEMPT;
    case control::kTaskLeasesTable:
      return Event::KIND_LEASE;
    case control::kObjectsTable:
      return Event::KIND_OBJECT;
    default:
      return Event::KIND_UNSPECIFIED;
  }
}

// Such as "node died: it fell silent".
template <typename Enum>
std::string Cause(Enum reason, const std::string& message) {
  if (reason == 0) return message;
  return absl::StrCat(Words(reason), message.empty() ? "" : ": ", message);
}

// Each adds what is particular to its kind of record.
void Add(const v1::KeyValue& entry, Described& out) {
  out.event.set_value(entry.value());
  out.event.set_value_size(entry.value_size());
}

void Add(const v1::Node& node, Described& out) {
  out.event.set_node_id(node.id());
  if (node.name().empty()) out.event.set_name(node.host());
  if (node.has_death()) {
    out.event.set_detail(Cause(node.death().reason(), node.death().message()));
  } else if (node.has_drain()) {
    out.event.set_change("DRAINING");
    out.event.set_detail(Cause(node.drain().reason(), node.drain().message()));
    out.is_routine = false;
  }
}

void Add(const v1::Job& job, Described& out) {
  out.event.set_job_id(job.id());
  out.event.set_node_id(job.driver().node_id());
  out.event.set_detail(job.state() == v1::JOB_STATE_RUNNING ? job.entrypoint() : job.end_message());
}

void Add(const v1::Worker& worker, Described& out) {
  out.event.set_detail(Cause(worker.exit_type(), worker.exit_detail()));
  out.is_routine |= worker.state() == v1::WORKER_STATE_ALIVE ||
                    worker.exit_type() == v1::WORKER_EXIT_TYPE_INTENDED_SYSTEM_EXIT ||
                    worker.exit_type() == v1::WORKER_EXIT_TYPE_INTENDED_USER_EXIT;
}

void Add(const v1::Actor& actor, Described& out) {
  if (actor.name().empty()) out.event.set_name(actor.class_name());
  const bool has_left = actor.address().node_id().empty() && !actor.earlier_addresses().empty();
  const v1::Address& address = has_left ? *actor.earlier_addresses().rbegin() : actor.address();
  out.event.set_node_id(address.node_id());
  out.other_ids = {address.worker_id(), actor.group_id()};
  if (actor.state() >= v1::ACTOR_STATE_RESTARTING)
    out.event.set_detail(Cause(actor.death_cause().reason(), actor.death_cause().message()));
}

void Add(const v1::PlacementGroup& group, Described& out) {
  out.event.set_detail(Cause(group.obstacle(), ""));
  for (const v1::Bundle& bundle : group.bundles()) out.other_ids.push_back(bundle.node_id());
}

void Add(const v1::Task& task, Described& out) {
  out.event.set_detail(task.error());
  out.other_ids = {task.actor_id()};
  out.is_routine |= task.state() != v1::TASK_STATE_FAILED;
}

void Add(const v1::TaskEvents& attempt, Described& out) {
  for (const v1::TaskEvent& event : attempt.events()) {
    if (event.state() == attempt.state()) out.event.set_detail(event.detail());
  }
  out.other_ids = {attempt.actor_id(), attempt.worker_id()};
  out.is_routine |= attempt.state() != v1::TASK_STATE_FAILED;
}

void Add(const v1::TaskLease& /*lease*/, Described& out) { out.is_routine = true; }

void Add(const v1::ObjectLocations& object, Described& out) {
  out.other_ids.assign(object.node_ids().begin(), object.node_ids().end());
  out.is_routine = true;
}

void Add(const v1::JobError& error, Described& out) {
  out.event.set_name(error.type());
  out.event.set_detail(error.message());
}

template <typename Record>
void Decode(const Entry& entry, Described& out) {
  Record record;
  record.ParseFromArray(entry.value.data(), static_cast<int>(entry.value.size()));
  Event& event = out.event;
  if constexpr (requires { record.namespace_(); }) event.set_namespace_(record.namespace_());
  if constexpr (requires { record.name(); }) event.set_name(record.name());
  if constexpr (requires { record.job_id(); }) event.set_job_id(record.job_id());
  if constexpr (requires { record.node_id(); }) event.set_node_id(record.node_id());
  if constexpr (requires { record.task_id(); }) event.set_id(record.task_id());
  if constexpr (requires { record.state(); }) {
    out.is_routine = entry.type == Entry::kChanged;
    if (!out.is_routine && record.state() != 0) event.set_change(ShortName(record.state()));
  }
  Add(record, out);
  if (entry.type != Entry::kErased) return;
  event.set_change("DELETED");
  event.clear_detail();
  out.is_routine = true;
}

void DescribeKey(const Entry& entry, Described& out) {
  Decode<v1::KeyValue>(entry, out);
  Event& event = out.event;
  event.set_id(std::string(AfterDelimited(entry.key)));
  event.set_namespace_(std::string(entry.key.substr(2, entry.key.size() - event.id().size() - 2)));
  const bool may_be_rays =
      event.client_address().empty() && std::ranges::count(kRayNamespaces, event.namespace_()) > 0;
  // A Ray head's server puts these through gcs.v1 when it joins a leader.
  const bool is_of_new_head = event.id() == "gcs_pid" || event.id() == "session_name";
  out.is_routine = may_be_rays || is_of_new_head || event.client() == control::kRayClientName;
}

Described Describe(const Entry& entry, Event::Kind kind) {
  Described out;
  Event& event = out.event;
  event.set_time_ms(entry.time_ms);
  event.set_revision(entry.revision);
  event.set_kind(kind);
  event.set_id(std::string(entry.key));
  if (entry.is_row()) event.set_change(entry.type == Entry::kAdded ? "ADDED" : "CHANGED");
  // Those that are not durable carry the writer of the last durable change.
  if (entry.is_row() && kind != Event::KIND_ATTEMPT) {
    const state::Writer writer = DecodeWriter(entry.writer);
    event.set_identity(Printable(writer.identity));
    event.set_client(Printable(writer.client));
    // As gRPC gives it, it begins with "ipv4:" or "ipv6:".
    event.set_client_address(absl::StrReplaceAll(
        writer.address, {{"ipv4:", ""}, {"ipv6:", ""}, {"%5B", "["}, {"%5D", "]"}}));
  }
  switch (kind) {
    case Event::KIND_KEY:
      DescribeKey(entry, out);
      break;
    case Event::KIND_NODE:
      Decode<v1::Node>(entry, out);
      break;
    case Event::KIND_JOB:
      Decode<v1::Job>(entry, out);
      break;
    case Event::KIND_WORKER:
      Decode<v1::Worker>(entry, out);
      break;
    case Event::KIND_ACTOR:
      Decode<v1::Actor>(entry, out);
      break;
    case Event::KIND_GROUP:
      Decode<v1::PlacementGroup>(entry, out);
      break;
    case Event::KIND_TASK:
      Decode<v1::Task>(entry, out);
      break;
    case Event::KIND_ATTEMPT:
      Decode<v1::TaskEvents>(entry, out);
      break;
    case Event::KIND_LEASE:
      Decode<v1::TaskLease>(entry, out);
      break;
    case Event::KIND_OBJECT:
      Decode<v1::ObjectLocations>(entry, out);
      break;
    case Event::KIND_ERROR:
      Decode<v1::JobError>(entry, out);
      break;
    default:
      event.set_change("LEADS");
  }
  return out;
}

bool Contains(absl::string_view bytes, absl::string_view part) {
  return memmem(bytes.data(), bytes.size(), part.data(), part.size()) != nullptr;
}

}  // namespace

bool EventPicker::Subject::MayBeIn(const Entry& entry) const {
  // The last byte may be only half given.
  const std::string& bytes = prefix_.bytes() ? *prefix_.bytes() : text_;
  const absl::string_view start = absl::string_view(bytes).substr(0, bytes.size() - 1);
  return Contains(entry.key, text_) || Contains(entry.value, text_) ||
         (prefix_.bytes() && (Contains(entry.key, start) || Contains(entry.value, start)));
}

bool EventPicker::Subject::Is(absl::string_view id) const {
  return id == text_ || (prefix_.MatchesAsHex(id) && (!prefix_.text() || Printable(id) != id));
}

EventPicker::EventPicker(const v1::HistoryFilter& filter, const access::Identity* identity)
    : filter_(filter),
      identity_(identity),
      about_(filter.about()),
      job_(filter.job()),
      row_key_(filter.key().empty() ? "" : Delimited(filter.namespace_()) + filter.key()),
      wants_routine_(filter.everything() || !filter.kinds().empty() || !row_key_.empty()) {}

bool EventPicker::IsWithinBounds(const Entry& entry) const {
  const v1::Instant& since = filter_.since();
  const v1::Instant& until = filter_.until();
  return entry.time_ms >= since.time_ms() && entry.revision >= since.revision() &&
         (!until.has_time_ms() || entry.time_ms <= until.time_ms()) &&
         (!until.has_revision() || entry.revision <= until.revision());
}

bool EventPicker::MayRead(const Event& event) const {
  using access::Kind;
  if (identity_ == nullptr || event.kind() == Event::KIND_LEADER) return true;
  // These belong to their job's namespace, which the entry does not have.
  if (event.kind() == Event::KIND_ATTEMPT || event.kind() == Event::KIND_ERROR) {
    return identity_->MayEverywhere(
        access::Use::kRead, event.kind() == Event::KIND_ERROR ? Kind::kErrors : Kind::kTasks);
  }
  // In the order of Event::Kind, from KIND_KEY on.
  constexpr Kind kKinds[] = {Kind::kKeys,   Kind::kNodes,  Kind::kJobs,  Kind::kWorkers,
                             Kind::kActors, Kind::kGroups, Kind::kTasks, Kind::kTasks,
                             Kind::kTasks,  Kind::kObjects};
  return identity_->May(access::Use::kRead, kKinds[event.kind() - Event::KIND_KEY],
                        event.namespace_());
}

std::optional<Event> EventPicker::Pick(const Entry& entry) const {
  const Event::Kind kind = KindOf(entry);
  const bool is_context =
      kind == Event::KIND_LEADER || kind == Event::KIND_NODE || kind == Event::KIND_ERROR;
  if (kind == Event::KIND_UNSPECIFIED || !IsWithinBounds(entry) ||
      (!row_key_.empty() && (kind != Event::KIND_KEY || entry.key != row_key_)) ||
      (!filter_.kinds().empty() && std::ranges::count(filter_.kinds(), kind) == 0) ||
      (!about_.empty() && !about_.MayBeIn(entry)) ||
      (!job_.empty() && !is_context && !job_.MayBeIn(entry))) {
    return std::nullopt;
  }

  auto [event, is_routine, other_ids] = Describe(entry, kind);
  if (!about_.empty()) {
    other_ids.insert(other_ids.end(), {event.job_id(), event.node_id()});
    if (about_.Is(event.id()) || event.name() == filter_.about()) {
      is_routine = false;
    } else if (std::ranges::none_of(other_ids, std::bind_front(&Subject::Is, &about_))) {
      return std::nullopt;
    }
  }
  const bool concerns_all_jobs =
      is_context &&
      (kind == Event::KIND_ERROR ? event.job_id().empty() : event.change() != "ALIVE");
  if ((!job_.empty() && !job_.Is(event.job_id()) && !concerns_all_jobs) ||
      (is_routine && !wants_routine_) || !MayRead(event)) {
    return std::nullopt;
  }
  if (row_key_.empty()) event.clear_value();
  event.set_detail(Abridged(WithoutColours(event.detail()), kMaxDetailBytes));
  return event;
}

}  // namespace gcs::history
