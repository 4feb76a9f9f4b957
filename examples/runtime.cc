// A small job runtime. Each copy is a node that works through tasks and hosts an actor. One is
// elected scheduler, and adds as many tasks as the key `tasks` in the namespace `runtime` asks for.

#include <iostream>
#include <thread>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "gcs/client/all.h"

using gcs::Await, gcs::Revision, gcs::StatusCallback;
namespace v1 = gcs::v1;

void Say(const std::string& line) { std::cout << line + "\n" << std::flush; }

// Hosts one actor, whose work is to tick.
struct Host : gcs::NodeHandler {
  void LeaseWorker(const v1::LeaseWorker& request, gcs::Callback<v1::LeaseResult> done) override {
    v1::LeaseResult result;
    result.mutable_grant()->mutable_address()->set_worker_id(request.lease_id());
    done(result);
  }
  void StartActor(const v1::Actor& actor, StatusCallback done) override {
    incarnation = static_cast<int>(actor.num_restarts());
    done(absl::OkStatus());
  }
  void StopWorker(const v1::StopWorker& /*request*/, StatusCallback done) override {
    incarnation = -1;
    done(absl::OkStatus());
  }
  void Reconcile(const v1::Reconcile& known, StatusCallback done) override {
    if (known.worker_ids().empty()) incarnation = -1;
    done(absl::OkStatus());
  }
  std::atomic<int> incarnation = -1;
};

// Its writes are fenced. A new leader begins at 0, and finds that most exist already.
void Schedule(gcs::Accessors& fenced, const v1::KeyValue& config, int& added) {
  v1::Actor clock;
  clock.set_id("clock");
  clock.set_detached(true);
  clock.set_max_restarts(-1);
  if (added == 0) fenced.Actors().AsyncCreate(clock, nullptr);
  for (int wanted = 0; absl::SimpleAtoi(config.value(), &wanted) && added < wanted; ++added) {
    v1::Task task;
    task.set_id(absl::StrCat("task-", added));
    const auto result = Await<Revision>([&](auto done) { fenced.Tasks().AsyncAdd(task, done); });
    if (!result.ok() && !absl::IsAlreadyExists(result.status())) return;
  }
}

void WorkOnATask(gcs::TaskInfoAccessor& tasks, const std::string& name) {
  const auto claimed = Await<std::vector<gcs::ClaimedTask>>(
      [&](auto done) { tasks.AsyncClaim({.node_id = name, .wait = absl::Seconds(0.2)}, done); });
  if (!claimed.ok() || claimed->empty()) return;
  const std::string& id = claimed->front().task.id();
  const gcs::TaskUpdate end{.state = v1::TASK_STATE_FINISHED,
                            .lease_token = claimed->front().lease_token,
                            .result = name};
  const auto accepted = Await<Revision>([&](auto done) { tasks.AsyncUpdate(id, end, done); });
  if (accepted.ok()) Say(name + " finished " + id);
}

absl::Status Run(const gcs::ClientOptions& options, const std::string& name) {
  GCS_ASSIGN_OR_RETURN(const auto store, gcs::GcsClient::Connect(options));
  v1::Node node;
  node.set_id(name);
  node.set_timeout_ms(3000);
  const auto join = [&](auto done) { store->Nodes().RegisterSelf(node, nullptr, done); };
  GCS_RETURN_IF_ERROR(Await<Revision>(join).status());
  const gcs::Term life = store->Nodes().TermOf(name);
  const auto host = std::make_shared<Host>();
  const gcs::Subscription serving = store->Nodes().AsyncServe(name, host, nullptr);
  const gcs::Election scheduler(store->Kv(), {"runtime", "scheduler", name, absl::Seconds(3)});
  const gcs::Cache<v1::KeyValue> config([&](auto how, auto on_change) {
    return store->Kv().AsyncSubscribe("runtime", "tasks", how, on_change, nullptr);
  });
  const std::jthread actor([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); absl::SleepFor(absl::Seconds(0.2))) {
      const int incarnation = host->incarnation;
      if (incarnation >= 0 && life.IsHeld()) Say(absl::StrCat(name, " ticks ", incarnation));
    }
  });
  for (int added = 0; life.state() != gcs::TermState::kEnded;) {
    if (const auto fence = scheduler.fence())
      Schedule(*store->WithFence(*fence), config.Get("tasks").value_or(v1::KeyValue()), added);
    WorkOnATask(store->Tasks(), name);
  }
  return absl::UnavailableError("this node was declared dead");
}

int main(int argc, char** argv) {
  absl::Status end = absl::InvalidArgumentError("usage: runtime SERVER NAME [TOKEN_FILE]");
  if (argc > 2) end = Run({.address = argv[1], .token_file = argc > 3 ? argv[3] : ""}, argv[2]);
  std::cerr << end.message() << "\n";
  return 1;
}
