// The driver of `./dev demo`. It runs a small cluster through the crash of a node and then of the
// server, and checks that every task still ends with exactly one accepted result.
//
//   demo GCSD TASK_NODE

#include <iostream>
#include <map>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "accessors/await.h"
#include "accessors/node_info_accessor.h"
#include "accessors/task_info_accessor.h"
#include "base/program.h"
#include "base/status.h"
#include "client/gcs_client.h"
#include "tools/process/servers.h"

namespace gcs {
namespace {

constexpr int kTasks = 60;
constexpr char kVictim[] = "node-b";

template <typename... Parts>
void Say(const Parts&... parts) {
  std::cout << absl::StrCat(parts...) << '\n' << std::flush;
}

absl::Status Expect(absl::string_view what, absl::FunctionRef<bool()> condition) {
  return WaitUntil(condition) ? absl::OkStatus() : Unavailable("gave up waiting until ", what);
}

// The driver's copy of the tasks, kept by its subscription.
class TaskBoard {
 public:
  void Apply(const Change<v1::Task>& change) {
    if (change.type != ChangeType::kPut) return;
    const Lock lock(mutex_);
    const v1::Task& task = tasks_[change.record.id()] = change.record;
    if (task.state() == v1::TASK_STATE_FINISHED) finishes_[task.id()].insert(task.revision());
  }

  int finished() {
    const Lock lock(mutex_);
    return static_cast<int>(finishes_.size());
  }

  v1::Task Get(const std::string& id) {
    const Lock lock(mutex_);
    return tasks_[id];
  }

  size_t TimesFinished(const std::string& id) {
    const Lock lock(mutex_);
    return finishes_[id].size();
  }

 private:
  Mutex mutex_;
  std::map<std::string, v1::Task> tasks_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, std::set<Revision>> finishes_ ABSL_GUARDED_BY(mutex_);
};

class Demo {
 public:
  Demo(std::string gcsd, std::string task_node)
      : server_(std::move(gcsd), {"--store=disk:" + directory_.Path(), "--node-timeout=2s"}),
        task_node_(std::move(task_node)) {}

  absl::Status Run() {
    GCS_RETURN_IF_ERROR(StartCluster());
    GCS_RETURN_IF_ERROR(AddTasks());
    GCS_RETURN_IF_ERROR(KillNode());
    GCS_RETURN_IF_ERROR(KillServer());
    return CheckResults();
  }

 private:
  absl::Status StartCluster() {
    GCS_RETURN_IF_ERROR(server_.Start());
    Say("1. gcsd serves a disk store on ", server_.address());
    GCS_ASSIGN_OR_RETURN(client_, GcsClient::Connect({.address = server_.address()}));
    members_ = client_->Nodes().AsyncCacheMembership(nullptr, nullptr);
    for (const char* name : {"node-a", kVictim, "node-c"}) {
      nodes_.try_emplace(name, std::vector<std::string>{task_node_, server_.address(), name});
    }
    GCS_RETURN_IF_ERROR(Expect("all nodes register", [&] { return members_.Alive().size() == 3; }));
    Say("2. node-a, node-b and node-c have registered");
    return absl::OkStatus();
  }

  absl::Status AddTasks() {
    TaskInfoAccessor& tasks = client_->Tasks();
    subscription_ = tasks.AsyncSubscribeAll([this](const auto& c) { board_.Apply(c); }, nullptr);
    for (int number = 1; number <= kTasks; ++number) {
      v1::Task task;
      task.set_id(absl::StrFormat("task-%02d", number));
      task.set_payload(absl::StrCat(number));
      GCS_RETURN_IF_ERROR(Await<Revision>([&](auto done) { tasks.AsyncAdd(task, done); }).status());
    }
    Say("3. the driver has subscribed and added ", kTasks, " tasks; the nodes lease and run them");
    return Expect("some tasks finish", [&] { return board_.finished() >= kTasks / 10; });
  }

  absl::StatusOr<std::vector<v1::Task>> List(const TaskFilter& filter) {
    return AwaitAll<v1::Task>(
        [&](auto page, auto done) { client_->Tasks().AsyncList(filter, page, done); });
  }

  // It is frozen first, to be sure of catching it at work, before it can have sent its result.
  absl::Status KillNode() {
    Process& victim = nodes_.at(kVictim);
    GCS_RETURN_IF_ERROR(Expect("node-b is in the middle of a task", [&] {
      victim.Freeze();
      const std::vector<std::string> lines = absl::StrSplit(victim.out(), '\n', absl::SkipEmpty());
      absl::string_view last = lines.empty() ? "" : absl::string_view(lines.back());
      if (absl::ConsumePrefix(&last, "leased ")) {
        orphan_ = std::string(last);
        return true;
      }
      victim.Signal(SIGCONT);
      return false;
    }));
    victim.Kill();
    Say("4. SIGKILL to node-b while it runs ", orphan_, " (", board_.finished(), " finished)");
    GCS_RETURN_IF_ERROR(Expect("another node takes over", [&] {
      const std::string runner = board_.Get(orphan_).node_id();
      return !runner.empty() && runner != kVictim;
    }));
    Say("5. node-b is declared dead, and ", board_.Get(orphan_).node_id(), " takes over ", orphan_);
    return absl::OkStatus();
  }

  absl::Status KillServer() {
    server_.process().Kill();
    Say("6. SIGKILL to gcsd (", board_.finished(), " finished)");
    GCS_RETURN_IF_ERROR(server_.Start());
    Say("7. gcsd is back; nodes and driver carry on with no code of their own for that");
    return Expect("all tasks finish", [&] { return board_.finished() == kTasks; });
  }

  // Which nodes were told that their result for each task was accepted.
  std::map<std::string, std::vector<std::string>> Acceptances() const {
    std::map<std::string, std::vector<std::string>> accepted;
    for (const auto& [name, node] : nodes_) {
      const std::string output = node.out();
      for (absl::string_view line : absl::StrSplit(output, '\n')) {
        if (absl::ConsumePrefix(&line, "accepted ")) accepted[std::string(line)].push_back(name);
      }
    }
    return accepted;
  }

  absl::Status CheckResults() {
    GCS_RETURN_IF_ERROR(
        Expect("the nodes hear of all results", [&] { return Acceptances().size() == kTasks; }));
    GCS_ASSIGN_OR_RETURN(const std::vector<v1::Task> stored, List({}));
    if (stored.size() != kTasks) return DataLoss("the store has ", stored.size(), " tasks");
    auto accepted = Acceptances();
    std::map<std::string, int> tally;
    for (const v1::Task& task : stored) {
      int number = 0;
      const bool right = task.state() == v1::TASK_STATE_FINISHED &&
                         absl::SimpleAtoi(task.payload(), &number) &&
                         task.result() == absl::StrCat(number * number);
      const bool once = accepted[task.id()] == std::vector{task.node_id()} &&
                        board_.TimesFinished(task.id()) == 1 &&
                        board_.Get(task.id()).revision() == task.revision();
      if (!right || !once) return DataLoss("wrong outcome: ", task.ShortDebugString());
      ++tally[task.node_id()];
    }
    if (members_.Alive().size() != 2) return DataLoss("a live node was declared dead");
    Say("8. all ", kTasks, " tasks have exactly one accepted result, and it is right (",
        absl::StrJoin(tally, ", ", absl::PairFormatter(": ")), ")");
    return absl::OkStatus();
  }

  const TempDir directory_;
  ServerProcess server_;
  const std::string task_node_;
  std::map<std::string, Process> nodes_;
  TaskBoard board_;
  std::unique_ptr<GcsClient> client_;
  Membership members_;
  Subscription subscription_;
  std::string orphan_;
};

}  // namespace
}  // namespace gcs

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: demo GCSD TASK_NODE\n";
    return 2;
  }
  gcs::SetUpProgram();
  const absl::Status status = gcs::Demo(argv[1], argv[2]).Run();
  if (!status.ok()) std::cerr << "demo: FAILED: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
