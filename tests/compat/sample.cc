#include "tests/compat/sample.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "accessors/actor_info_accessor.h"
#include "accessors/admin_accessor.h"
#include "accessors/job_info_accessor.h"
#include "accessors/key_value_accessor.h"
#include "accessors/node_info_accessor.h"
#include "accessors/object_info_accessor.h"
#include "accessors/task_info_accessor.h"
#include "accessors/worker_info_accessor.h"
#include "storage/batch.h"
#include "tests/support/live_store.h"

namespace gcs {
namespace {

std::string LargeValue() { return std::string(kMiB, 'a') + "end"; }

void AddMembers(Accessors& store) {
  for (const char* id : {"live", "dead"}) {
    v1::Node node;
    node.set_id(id);
    node.set_timeout_ms(absl::ToInt64Milliseconds(kMaxTerm));
    (*node.mutable_labels())["zone"] = "a";
    (*node.mutable_total_resources())["CPU"] = 1.5;
    Must(AWAIT(Registration, store.Nodes().AsyncRegister(node, done)));
    v1::Job job;
    job.set_id(Must(AWAIT(std::string, store.Jobs().AsyncGetNextId(done))));
    job.mutable_driver()->set_node_id(id);
    Must(AWAIT(Revision, store.Jobs().AsyncAdd(job, done)));
    v1::Worker worker;
    worker.set_id(id);
    worker.set_node_id(id);
    Must(AWAIT(Revision, store.Workers().AsyncAdd(worker, done)));
    v1::Actor actor;
    actor.set_id(id);
    actor.set_name(id);
    actor.set_job_id(job.id());
    actor.set_state(v1::ACTOR_STATE_ALIVE);
    actor.mutable_address()->set_worker_id(id);
    Must(AWAIT(Revision, store.Actors().AsyncRegister(actor, done)));
    Must(AWAIT(uint64_t, store.Actors().AsyncAddCheckpoint(id, "state", done)));
    v1::Task task;
    task.set_id(id);
    task.set_job_id(job.id());
    task.set_payload("work");
    Must(AWAIT(Revision, store.Tasks().AsyncAdd(task, done)));
    Must(AWAIT(v1::TaskLease, store.Tasks().AsyncAddTaskLease(id, id, kMaxTerm, done)));
    Must(AWAIT(Revision, store.Objects().AsyncAddLocation("object", id, {.size = 7}, done)));
  }
}

v1::ServerStatus Status(Accessors& store) {
  return Must(AWAIT(v1::ServerStatus, store.Admin().AsyncGetStatus(done)));
}

}  // namespace

void FillSample(Accessors& store) {
  AddMembers(store);
  Must(AWAIT(Revision, store.Nodes().AsyncUnregister("dead", {"retired"}, done)));
  const KeyTransaction keys = KeyTransaction()
                                  .Put("ns", std::string("\0\xff", 2), "")
                                  .Put("ns", "large", LargeValue())
                                  .Put("ns", "mortal", "v", {.ttl = kMaxTerm, .node_id = "live"});
  Must(AWAIT(Revision, store.Kv().AsyncTransact(keys, done)));
  WaitUntil([&] { return Status(store).pending_cleanups() == 0; });
}

std::string DescribeSample(Accessors& store) {
  const v1::ServerStatus status = Status(store);
  std::string text = absl::StrCat("cluster ", absl::BytesToHexString(status.cluster_id()), " at ",
                                  status.revision(), "\n");
  for (const v1::TableStatus& table : status.tables()) {
    if (table.durable() && table.rows() > 0)
      absl::StrAppend(&text, table.name(), ": ", table.rows(), " rows\n");
  }
  const auto add = [&](const auto& record) {
    absl::StrAppend(&text, record.GetTypeName(), " ", record.ShortDebugString(), "\n");
  };
  const auto add_all = [&](const auto& page) { std::ranges::for_each(Must(page).items, add); };
  add_all(AWAIT(Page<v1::Node>, store.Nodes().AsyncList({}, {}, done)));
  add_all(AWAIT(Page<v1::Job>, store.Jobs().AsyncList({}, done)));
  add_all(AWAIT(Page<v1::Worker>, store.Workers().AsyncList({}, {}, done)));
  add_all(AWAIT(Page<v1::Actor>, store.Actors().AsyncList({}, {}, done)));
  add(Must(AWAIT(v1::Actor, store.Actors().AsyncGetByName("", "live", done))));
  add(Must(AWAIT(v1::ActorCheckpoint, store.Actors().AsyncGetCheckpoint("dead", done))));
  add_all(AWAIT(Page<v1::Task>, store.Tasks().AsyncList({}, {}, done)));
  add(Must(AWAIT(v1::TaskLease, store.Tasks().AsyncGetTaskLease("live", done))));
  add_all(AWAIT(Page<v1::ObjectLocations>, store.Objects().AsyncList("live", {}, done)));
  add_all(AWAIT(Page<v1::KeyValue>, store.Kv().AsyncList("ns", "", {}, done)));
  const auto large = Must(AWAIT(v1::KeyValue, store.Kv().AsyncGet("ns", "large", done)));
  absl::StrAppend(&text, "the large value is ", large.value() == LargeValue() ? "whole" : "damaged",
                  "\n");
  return text;
}

}  // namespace gcs
