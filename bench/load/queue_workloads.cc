#include "accessors/node_info_accessor.h"
#include "accessors/task_info_accessor.h"
#include "bench/load/network.h"
#include "client/gcs_client.h"
#include "client/internal/grpc_transport.h"
#include "client/remote/remote.h"

namespace gcs::bench {
namespace {

constexpr uint64_t kAddingAtOnce = 1024;
constexpr uint64_t kPriorities = 4;

struct Backlog {
  uint64_t unfinished;
  StatusCallback on_empty{};
};

// Finishes what it has claimed, and claims again in the same breath. A lost race would fail a call.
void Work(TaskInfoAccessor& tasks, const ClaimOptions& options, Backlog& backlog) {
  tasks.AsyncClaim(options, [&](const absl::StatusOr<std::vector<ClaimedTask>>& claimed) {
    ExitUnlessOk(claimed.status());
    for (const ClaimedTask& one : *claimed) {
      tasks.AsyncUpdate(one.task.id(),
                        {.state = v1::TASK_STATE_FINISHED, .lease_token = one.lease_token},
                        [&backlog, term = one.term](const absl::StatusOr<Revision>& result) {
                          ExitUnlessOk(result.status());
                          if (--backlog.unfinished == 0) backlog.on_empty(absl::OkStatus());
                        });
    }
    if (!claimed->empty()) Work(tasks, options, backlog);
  });
}

absl::Status AddBacklog(const Arguments& a) {
  GCS_ASSIGN_OR_RETURN(const auto store, GcsClient::Connect({.address = a.address}));
  const auto add = [&](Pipeline::Done done) {
    v1::Task task;
    task.set_id(a.Key(done.number));
    task.set_priority(static_cast<int32_t>(done.number % kPriorities));
    task.set_payload(a.Value(done.number));
    store->Tasks().AsyncAdd(std::move(task), done);
  };
  return Pipeline::Run(a.count, kAddingAtOnce, add).status();
}

// So many `subscribers` work off `count` tasks, and each claims `in_flight` at a time. Each has the
// whole client library and a connection of its own, but they share a thread.
absl::Status WorkOff(const Arguments& a) {
  GCS_RETURN_IF_ERROR(AddBacklog(a));
  GCS_ASSIGN_OR_RETURN(auto made, client::MakeGrpcTransport(Network(), "", {}));
  client::Transport& transport = *Lasting<decltype(made)>(std::move(made));
  const ClientOptions options{.address = a.address, .executor = std::make_shared<InlineExecutor>()};
  std::vector<Accessors*> workers;
  const auto join = [&](Pipeline::Done done) {
    auto engine = client::Engine::Start(Network(), transport, Random(done.number), options);
    workers.push_back(&Lasting<client::RemoteAccessors<>>(client::Stub(engine, options.timeout)));
    v1::Node node;
    node.set_id(a.Key(done.number));
    workers.back()->Nodes().RegisterSelf(node, /*on_dead=*/ExitUnlessOk, done);
  };
  GCS_RETURN_IF_ERROR(Pipeline::Run(a.subscribers, 1, join, OnNetwork()).status());

  auto& backlog = Lasting<Backlog>(Backlog{a.count});
  const Meter meter(a);
  GCS_RETURN_IF_ERROR(Await([&](auto done) {
    backlog.on_empty = done;
    Network().Post([&] {
      for (size_t i = 0; i < workers.size(); ++i) {
        const ClaimOptions claim{
            .node_id = a.Key(i), .limit = static_cast<uint32_t>(a.in_flight), .wait = {}};
        Work(workers[i]->Tasks(), Lasting<ClaimOptions>(claim), backlog);
      }
    });
  }));
  const auto count = static_cast<double>(a.count);
  Print({{"per_second", count / meter.seconds()},
         {"cpu_us", meter.server_cpu_seconds() * 1e6 / count}});
  return absl::OkStatus();
}

}  // namespace

void AddQueueWorkloads(Workloads& workloads) { workloads["queue"] = WorkOff; }

}  // namespace gcs::bench
