#include "tests/simulation/tenants.h"

#include "accessors/actor_info_accessor.h"
#include "accessors/job_info_accessor.h"
#include "accessors/key_value_accessor.h"
#include "accessors/node_handler.h"
#include "accessors/node_info_accessor.h"
#include "accessors/task_info_accessor.h"
#include "base/status.h"
#include "server/app/core.h"
#include "server/entities/common/checks.h"
#include "server/schema/actors.h"
#include "server/schema/bookkeeping.h"
#include "server/schema/jobs.h"
#include "server/schema/keys.h"
#include "server/schema/nodes.h"
#include "server/schema/tasks.h"

namespace gcs::simulation {
namespace {

// Far shorter than many of the faults.
constexpr absl::Duration kTerm = absl::Seconds(2);
// More than one transaction deletes.
constexpr int kKeysOfSilentNode = 270;

absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

v1::Node NodeRecord(const std::string& id, absl::Duration timeout) {
  v1::Node node;
  node.set_id(id);
  node.set_timeout_ms(absl::ToInt64Milliseconds(timeout));
  return node;
}

v1::Task TaskRecord(const std::string& id) {
  v1::Task task;
  task.set_id(id);
  return task;
}

}  // namespace

class Tenants::Node final : public NodeHandler {
 public:
  explicit Node(std::string id) : id_(std::move(id)) {}

  void LeaseWorker(const v1::LeaseWorker& /*request*/, Callback<v1::LeaseResult> done) override {
    const std::string worker_id = absl::StrCat(id_, "/", ++workers_made_);
    actors_by_worker[worker_id] = "";
    v1::LeaseResult result;
    result.mutable_grant()->mutable_address()->set_worker_id(worker_id);
    done(result);
  }

  void StartActor(const v1::Actor& actor, StatusCallback done) override {
    const auto worker = actors_by_worker.find(actor.address().worker_id());
    if (worker == actors_by_worker.end()) return done(NotFound("its worker has been stopped"));
    worker->second = actor.id();
    done(absl::OkStatus());
  }

  void StopWorker(const v1::StopWorker& request, StatusCallback done) override {
    actors_by_worker.erase(request.worker_id());
    done(absl::OkStatus());
  }

  void Reconcile(const v1::Reconcile& known, StatusCallback done) override {
    std::erase_if(actors_by_worker, [&](const auto& worker) {
      return std::ranges::count(known.worker_ids(), worker.first) == 0;
    });
    done(absl::OkStatus());
  }

  std::map<std::string, std::string> actors_by_worker;

 private:
  const std::string id_;
  int workers_made_ = 0;
};

auto Tenants::Expect(const char* what) {
  return [this, what](const auto& result) {
    if (!absl::IsCancelled(StatusOf(result))) complaint_.Update(Within(what, StatusOf(result)));
  };
}

Tenants::Tenants(Universe& universe, Loop& loop, Accessors& first, Accessors& second)
    : universe_(universe), later_(loop), first_(first), second_(second) {}

Tenants::~Tenants() = default;

void Tenants::MoveIn() {
  AddNode(first_, "node-a");
  AddNode(second_, "node-b");
  AddSilentNode();
  first_.Tasks().AsyncAdd(TaskRecord("kept"), Expect("adding a task"));
  first_.Tasks().AsyncAddTaskLease("kept", "node-a", kTerm, [this](const auto& lease) {
    Expect("taking a lease")(lease);
    if (lease.ok()) KeepLease(lease->token());
  });
}

void Tenants::AddNode(Accessors& store, const std::string& id) {
  store.Nodes().RegisterSelf(NodeRecord(id, kTerm), Expect("a live node was declared dead"),
                             Expect("registering"));
  nodes_[id] = std::make_shared<Node>(id);
  store.Nodes().AsyncServe(id, nodes_[id], Expect("serving")).Detach();
}

void Tenants::AddSilentNode() {
  const absl::Duration timeout = absl::Seconds(1) + universe_.UpTo(absl::Seconds(3));
  second_.Nodes().AsyncRegister(NodeRecord("silent", timeout), Expect("registering"));
  second_.Tasks().AsyncAdd(TaskRecord("orphan"), Expect("adding a task"));
  second_.Tasks().AsyncAddTaskLease("orphan", "silent", absl::Hours(1), Expect("taking a lease"));
  for (int i = 0; i < kKeysOfSilentNode; ++i) {
    second_.Kv().AsyncPut("silent", absl::StrCat(i), "", {.node_id = "silent"}, Expect("a put"));
  }
}

void Tenants::KeepLease(uint64_t token) {
  first_.Tasks().AsyncRenewTaskLease("kept", token, [this, token](const absl::Status& status) {
    Expect("a renewed lease has expired")(status);
    if (status.ok()) later_.After(kTerm / 4, [this, token] { KeepLease(token); });
  });
}

void Tenants::Work() {
  const std::string name = absl::StrCat("actor-", winners_.size());
  winners_[name];
  for (Accessors* driver : {&first_, &second_}) {
    v1::Actor actor;
    actor.set_id(name + (driver == &first_ ? "a" : "b"));
    actor.set_name(name);
    actor.set_detached(true);
    driver->Actors().AsyncCreate(actor, [this, name, id = actor.id()](const auto& created) {
      if (created.ok()) winners_[name].insert(id);
      if (!absl::IsAlreadyExists(created.status())) Expect("creating an actor")(created);
    });
  }
  first_.Jobs().AsyncGetNextId([this](const absl::StatusOr<std::string>& id) {
    if (!id.ok()) return Expect("taking a job id")(id);
    v1::Job job;
    job.set_id(job_ids_.emplace_back(*id));
    first_.Jobs().AsyncAdd(job, Expect("adding a job"));
    first_.Jobs().AsyncMarkFinished(*id, Expect("finishing a job"));
  });
}

absl::Status Tenants::Check(Core& leader) const {
  GCS_RETURN_IF_ERROR(complaint_);
  for (size_t i = 0; i < job_ids_.size(); ++i) {
    if (static_cast<uint8_t>(job_ids_[i][0]) != i + 1) return DataLoss("a job id was taken twice");
  }
  if (control::IsLive(leader.env().durable.Find(control::kNodes, "silent"))) {
    return DataLoss("the silent node lives");
  }
  const auto orphan = control::kTasks.Decode(leader.env().durable.Find(control::kTasks, "orphan"));
  if (leader.env().durable.size(control::kCleanups).rows != 0 ||
      leader.env().durable.view(control::kKeys).rows.CountPrefix(Delimited("silent")) != 0 ||
      orphan.state() != v1::TASK_STATE_PENDING) {
    return DataLoss("the clean-up after the silent node is unfinished");
  }
  if (leader.env().durable.size(control::kJobs).rows > kJobsKept + 1 /* Ray's, which runs */)
    return DataLoss("old jobs pile up");
  return CheckActors(leader);
}

absl::Status Tenants::CheckActors(Core& leader) const {
  std::map<std::string, std::string> expected;
  for (const auto& [name, ids] : winners_) {
    if (ids.size() != 1) return DataLoss(ids.size(), " actors were given the name ", name);
    const state::Row& row = leader.env().durable.Find(control::kActors, *ids.begin());
    const v1::Actor actor = row ? control::kActors.Decode(row) : v1::Actor();
    if (actor.state() != v1::ACTOR_STATE_ALIVE) {
      return DataLoss(name, " is not alive: ", actor.ShortDebugString());
    }
    expected[actor.address().worker_id()] = actor.id();
  }
  std::map<std::string, std::string> running;
  for (const auto& [id, node] : nodes_) running.merge(std::map(node->actors_by_worker));
  if (running == expected) return absl::OkStatus();
  return DataLoss("the nodes have ", running.size(), " workers, and not those of the ",
                  expected.size(), " actors");
}

}  // namespace gcs::simulation
