#include <map>
#include <set>

#include "accessors/actor_info_accessor.h"
#include "accessors/key_value_accessor.h"
#include "accessors/node_info_accessor.h"
#include "accessors/object_info_accessor.h"
#include "accessors/task_info_accessor.h"
#include "base/random.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

// What the store should hold, in the plainest possible terms.
struct Model {
  struct Task {
    v1::TaskState state = v1::TASK_STATE_PENDING;
    std::string job{};
    std::string node{};
    uint64_t token = 0;
  };
  struct Key {
    std::string value;
    std::string node;
  };
  struct Actor {
    std::string name;
    std::string node;  // Empty while it restarts.
    bool dead = false;
    bool restarted = false;
  };

  void KillNode(const std::string& id) {
    nodes[id] = false;
    std::erase_if(keys, [&](const auto& entry) { return entry.second.node == id; });
    for (auto& [object, places] : objects) places.erase(id);
    for (auto& [task_id, task] : tasks) {
      if (task.node == id && task.token != 0) task = {.job = task.job};
    }
    for (auto& [actor_id, actor] : actors) {
      if (actor.node != id || actor.dead) continue;
      actor.dead = std::exchange(actor.restarted, true);
      if (!actor.dead) actor.node.clear();
    }
  }

  bool NodeLives(const std::string& id) const { return nodes.contains(id) && nodes.at(id); }
  bool JobRuns(const std::string& id) const { return jobs.contains(id) && jobs.at(id); }

  std::map<std::string, bool> nodes;
  std::map<std::string, bool> jobs;
  std::map<std::string, Task> tasks;
  std::map<std::string, Key> keys;
  std::map<std::string, std::set<std::string>> objects;
  std::map<std::string, Actor> actors;
};

using Summary = std::map<std::string, std::string>;

class ModelTest : public ClusterTest, public testing::WithParamInterface<int> {
 protected:
  // From a small range that moves on, so that calls meet live, ended and unknown things.
  std::string Pick(const char* kind, int steps_per_id, int range) {
    return absl::StrCat(kind, step_ / steps_per_id + random_.Below(range));
  }
  std::string AnyNode() { return Pick("n", 40, 3); }
  std::string AnyJob() { return Pick("j", 100, 2); }

  // Returns `expected`, so that the model follows.
  template <typename Result>
  bool Agrees(const Result& result, bool expected) {
    EXPECT_EQ(result.ok(), expected) << StatusOf(result) << " at step " << step_;
    return expected;
  }

  void ChangeMembership() {
    const std::string id = AnyNode();
    if (random_.Below(4) == 0) {
      if (Agrees(CALL(Revision, store().Nodes().AsyncUnregister(id, done)),
                 model_.nodes.contains(id)))
        model_.KillNode(id);
    } else if (model_.nodes.emplace(id, true).second) {
      AddNode(id);
    }
    const std::string job = AnyJob();
    if (model_.jobs.emplace(job, true).second) AddJob(job);
    if (random_.Below(12) != 0) return;
    FinishJob(job);
    model_.jobs[job] = false;
    for (auto& [task_id, task] : model_.tasks) {
      if (task.job == job && task.state < v1::TASK_STATE_FINISHED) {
        task = {v1::TASK_STATE_CANCELLED, job, task.node};
      }
    }
  }

  void ChangeTask() {
    TaskInfoAccessor& tasks = store().Tasks();
    const std::string id = Pick("t", 10, 6);
    const auto found = model_.tasks.find(id);
    if (found == model_.tasks.end()) {
      v1::Task task;
      task.set_id(id);
      task.set_job_id(AnyJob());
      if (Agrees(CALL(Revision, tasks.AsyncAdd(task, done)), model_.JobRuns(task.job_id())))
        model_.tasks[id].job = task.job_id();
      return;
    }
    Model::Task& task = found->second;
    if (const uint64_t choice = random_.Below(8); choice < 4) {
      const std::string node = AnyNode();
      const auto lease =
          CALL(v1::TaskLease, tasks.AsyncAddTaskLease(id, node, absl::Hours(1), done));
      if (Agrees(lease, task.state == v1::TASK_STATE_PENDING && model_.NodeLives(node))) {
        task = {v1::TASK_STATE_RUNNING, task.job, node, Must(lease).token()};
      }
    } else if (choice < 7) {
      const TaskUpdate finish{.state = v1::TASK_STATE_FINISHED,
                              .lease_token = task.token + choice % 2};
      if (Agrees(CALL(Revision, tasks.AsyncUpdate(id, finish, done)),
                 task.token != 0 && finish.lease_token == task.token)) {
        task = {v1::TASK_STATE_FINISHED, task.job, task.node};
      }
    } else {
      EXPECT_EQ(Must(CALL(uint64_t, tasks.AsyncDelete({id}, done))), model_.tasks.erase(id));
    }
  }

  void ChangeKey() {
    const std::string key = absl::StrCat(random_.Below(40));
    if (random_.Below(10) == 0) {
      const auto gone = std::erase_if(
          model_.keys, [&](const auto& entry) { return entry.first.starts_with(key); });
      EXPECT_EQ(Must(CALL(uint64_t, store().Kv().AsyncDeletePrefix("ns", key, done))), gone);
      return;
    }
    const Model::Key entry{absl::StrCat(step_), random_.Below(2) == 0 ? AnyNode() : ""};
    const bool if_absent = random_.Below(2) == 0;
    const PutOptions options{.node_id = entry.node,
                             .condition = if_absent ? IfAbsent() : v1::KeyCondition()};
    if (Agrees(CALL(PutResult, store().Kv().AsyncPut("ns", key, entry.value, options, done)),
               (entry.node.empty() || model_.NodeLives(entry.node)) &&
                   !(if_absent && model_.keys.contains(key)))) {
      model_.keys[key] = entry;
    }
  }

  void ChangeObject() {
    const std::string id = absl::StrCat(random_.Below(10));
    const std::string node = AnyNode();
    if (random_.Below(3) == 0) {
      EXPECT_EQ(Must(CALL(bool, store().Objects().AsyncRemoveLocation(id, node, done))),
                model_.objects[id].erase(node) == 1);
    } else if (Agrees(CALL(Revision, store().Objects().AsyncAddLocation(id, node, done)),
                      model_.NodeLives(node))) {
      model_.objects[id].insert(node);
    }
  }

  void ChangeActor() {
    const std::string id = Pick("a", 15, 6);
    v1::Actor actor;
    actor.mutable_address()->set_node_id(AnyNode());
    const std::string& node = actor.address().node_id();
    if (const auto found = model_.actors.find(id); found != model_.actors.end()) {
      const ActorUpdate place{.state = v1::ACTOR_STATE_ALIVE, .address = actor.address()};
      if (random_.Below(3) == 0) {
        Must(CALL(Revision, store().Actors().AsyncKill(id, done)));
        found->second.dead = true;
      } else if (Agrees(CALL(Revision, store().Actors().AsyncUpdate(id, place, done)),
                        !found->second.dead && model_.NodeLives(node))) {
        found->second.node = node;
      }
      return;
    }
    actor.set_id(id);
    actor.set_name(Pick("name", 50, 5));
    actor.set_detached(true);
    actor.set_max_restarts(1);
    actor.set_state(v1::ACTOR_STATE_ALIVE);
    const bool taken = std::ranges::any_of(model_.actors, [&](const auto& entry) {
      return !entry.second.dead && entry.second.name == actor.name();
    });
    if (Agrees(CALL(Revision, store().Actors().AsyncRegister(actor, done)),
               !taken && model_.NodeLives(node))) {
      model_.actors[id] = {actor.name(), node};
    }
  }

  Summary Expected() const {
    Summary all;
    for (const auto& [id, task] : model_.tasks)
      all["task " + id] = absl::StrCat(task.state, task.node);
    for (const auto& [key, entry] : model_.keys) all["key " + key] = entry.value;
    for (const auto& [id, places] : model_.objects) {
      for (const std::string& node : places) all["object " + id] += node;
    }
    for (const auto& [id, actor] : model_.actors) {
      all["actor " + id] = (actor.dead ? "dead" : "") + actor.node;
    }
    return all;
  }

  Summary SeenBySubscribers() {
    Summary all;
    for (const auto& [id, task] : tasks_.view())
      all["task " + id] = absl::StrCat(task.state(), task.node_id());
    for (const auto& [key, entry] : keys_.view()) all["key " + key] = entry.value();
    for (const auto& [id, object] : objects_.view()) {
      for (const std::string& node : object.node_ids()) all["object " + id] += node;
    }
    for (const auto& [id, actor] : actors_.view()) {
      all["actor " + id] = (actor.destroyed() ? "dead" : "") + actor.address().node_id();
    }
    return all;
  }

  void CheckTaskIndexes() {
    const TaskFilter filter{random_.Below(2) == 0 ? AnyJob() : "",
                            random_.Below(2) == 0 ? AnyNode() : "",
                            static_cast<v1::TaskState>(random_.Below(6))};
    std::vector<std::string> expected;
    for (const auto& [id, task] : model_.tasks) {
      if ((filter.job_id.empty() || filter.job_id == task.job) &&
          (filter.node_id.empty() || filter.node_id == task.node) &&
          (filter.state == v1::TASK_STATE_UNSPECIFIED || filter.state == task.state)) {
        expected.push_back(id);
      }
    }
    std::vector<std::string> listed;
    PageOptions page{.limit = 7};
    do {
      const auto one = Must(CALL(Page<v1::Task>, store().Tasks().AsyncList(filter, page, done)));
      for (const v1::Task& task : one.items) listed.push_back(task.id());
      page.token = one.next_token;
    } while (!page.token.empty());
    EXPECT_EQ(listed, expected);
  }

  Random random_{static_cast<uint64_t>(GetParam())};
  int step_ = 0;
  Model model_;
  Recorder<v1::Task> tasks_;
  Recorder<v1::KeyValue> keys_;
  Recorder<v1::ObjectLocations> objects_;
  Recorder<v1::Actor> actors_;
};

INSTANTIATE_TEST_SUITE_P(Seeds, ModelTest, testing::Range(0, 8));

TEST_P(ModelTest, TheStoreMatchesTheModelAndARestartChangesNothing) {
  FOLLOW(tasks_, store().Tasks().AsyncSubscribeAll(on_change, done));
  FOLLOW(keys_, store().Kv().AsyncSubscribePrefix("ns", "", on_change, done));
  FOLLOW(objects_, store().Objects().AsyncSubscribeAll(on_change, done));
  FOLLOW(actors_, store().Actors().AsyncSubscribeAll(on_change, done));
  for (; step_ < 400 && !HasFailure(); ++step_) {
    if (random_.Below(3) == 0) ChangeMembership();
    ChangeTask();
    ChangeKey();
    ChangeObject();
    ChangeActor();
    if (random_.Below(10) != 0) continue;
    CheckTaskIndexes();
    EXPECT_EQ(SeenBySubscribers(), Expected()) << "at step " << step_;
    const std::vector<std::string> before = DumpState();
    RestartServer();
    EXPECT_EQ(DumpState(), before);
  }
  EXPECT_GT(Expected().size(), 30);
}

}  // namespace
}  // namespace gcs
