#pragma once

#include "base/async/event.h"
#include "server/engine/tables.h"
#include "server/schema/schema.h"

namespace gcs::v1 {
class Actor;
class Job;
class Node;
class PlacementGroup;
class Worker;
}  // namespace gcs::v1

namespace gcs::control {

// One change of a record. It is decoded at most once, however many subscribers look at it.
template <typename Record>
struct RecordChange : state::Change {
  std::string id() const { return std::string(key()); }
  // A record that is loaded in its final state both begins and ends.
  bool begins() const { return !before && after; }
  bool ends() const { return after && !IsLive(after) && (!before || IsLive(before)); }

  // Each is empty if there is no such row.
  const Record& record() const { return Decode(after, decoded_after); }
  const Record& old_record() const { return Decode(before, decoded_before); }

  mutable std::optional<Record> decoded_before{};
  mutable std::optional<Record> decoded_after{};

 private:
  static const Record& Decode(const state::Row& row, std::optional<Record>& decoded) {
    if (!row) return Record::default_instance();
    if (!decoded) state::Table<Record>::Decode(row, decoded.emplace());
    return *decoded;
  }
};

using NodeEvent = RecordChange<v1::Node>;
using JobEvent = RecordChange<v1::Job>;
using WorkerEvent = RecordChange<v1::Worker>;
using ActorEvent = RecordChange<v1::Actor>;
using GroupEvent = RecordChange<v1::PlacementGroup>;

// Announces each change of a record once it is durable, and each loaded record as a new one, on the
// leader and on standbys alike. server/app/reactions.cc has all subscribers. They run on the loop,
// and must not write to the durable tables before they return.
struct RecordEvents {
  // Create it before the tables are loaded.
  explicit RecordEvents(Tables& tables);

  Event<NodeEvent> nodes;
  Event<JobEvent> jobs;
  Event<WorkerEvent> workers;
  Event<ActorEvent> actors;
  Event<GroupEvent> groups;
  // Of the soft tables.
  Event<state::Change> resource_reports;
  Event<state::Change> task_attempts;
};

}  // namespace gcs::control
