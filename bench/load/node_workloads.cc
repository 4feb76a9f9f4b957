#include "absl/time/clock.h"
#include "accessors/actor_info_accessor.h"
#include "accessors/await.h"
#include "accessors/job_info_accessor.h"
#include "accessors/node_info_accessor.h"
#include "bench/load/network.h"
#include "client/gcs_client.h"
#include "client/internal/grpc_transport.h"
#include "client/remote/remote.h"
#include "tools/process/process.h"

namespace gcs::bench {
namespace {

constexpr char kJob[] = "bench";
constexpr int kWindows = 5;
constexpr uint64_t kJoiningAtOnce = 256;
constexpr absl::Duration kBetweenUpdates = absl::Milliseconds(10);

// Each has the whole client library and a connection of its own, but they share a thread.
absl::Status JoinNodes(const Arguments& a) {
  GCS_ASSIGN_OR_RETURN(auto made, client::MakeGrpcTransport(Network(), "", {}));
  client::Transport& transport = *Lasting<decltype(made)>(std::move(made));
  const ClientOptions options{.address = a.address, .executor = std::make_shared<InlineExecutor>()};
  auto& sightings = Lasting<std::atomic<uint64_t>>();
  const auto on_node = [&sightings](const Change<v1::Node>& change) {
    ExitUnlessOk(Expect(change.record.state() == v1::NODE_STATE_ALIVE));
    ++sightings;
  };
  const auto join = [&](Pipeline::Done done) {
    auto engine = client::Engine::Start(Network(), transport, Random(done.number), options);
    NodeInfoAccessor& nodes =
        Lasting<client::RemoteAccessors<>>(client::Stub(engine, options.timeout)).Nodes();
    if (done.number < a.subscribers) nodes.AsyncSubscribeAll(on_node, ExitUnlessOk).Detach();
    v1::Node node;
    node.set_id(a.Key(done.number));
    node.set_host("10.0.0.1");
    (*node.mutable_total_resources())["CPU"] = 64;
    nodes.RegisterSelf(node, /*on_dead=*/ExitUnlessOk, done);
  };
  GCS_RETURN_IF_ERROR(Pipeline::Run(a.count, kJoiningAtOnce, join, OnNetwork()).status());
  return Expect(WaitUntil([&] { return sightings == a.count * a.subscribers; }));
}

absl::Status RegisterActors(const Arguments& a, Accessors& store) {
  v1::Job job;
  job.set_id(kJob);
  store.Jobs().AsyncAdd(job, nullptr);
  const auto add = [&](Pipeline::Done done) {
    v1::Actor actor;
    actor.set_id(a.Key(done.number));
    actor.set_job_id(kJob);
    actor.set_state(v1::ACTOR_STATE_ALIVE);
    actor.mutable_address()->set_node_id(a.Key(done.number % a.count));
    actor.set_payload(a.Value(done.number));
    store.Actors().AsyncRegister(std::move(actor), done);
  };
  return Pipeline::Run(a.records, a.in_flight, add).status();
}

// Prints a line for the start, and one for each window of the steady state. A death ends it.
absl::Status RunCluster(const Arguments& a) {
  const Meter start(a);
  GCS_RETURN_IF_ERROR(JoinNodes(a));
  const double joined = start.seconds();
  GCS_ASSIGN_OR_RETURN(const auto store, GcsClient::Connect({.address = a.address}));
  GCS_RETURN_IF_ERROR(RegisterActors(a, *store));
  Print({{"join_seconds", joined}, {"fill_seconds", start.seconds() - joined}});
  Random random(1);
  for (int window = 0; window < kWindows; ++window) {
    const Meter meter(a);
    const double before = meter.server_mebibytes();
    while (meter.seconds() < absl::ToDoubleSeconds(a.window)) {
      store->Actors().AsyncUpdate(a.Key(random.Below(a.records)),
                                  {.payload = random.Bytes(kValueBytes)},
                                  [](const auto& result) { ExitUnlessOk(result.status()); });
      absl::SleepFor(kBetweenUpdates);
    }
    Print({{"cores", meter.server_cpu_seconds() / meter.seconds()},
           {"mebibytes_before", before},
           {"mebibytes", meter.server_mebibytes()}});
  }
  return Await<Page<v1::Node>>([&](auto done) {
           store->Nodes().AsyncList({v1::NODE_STATE_DEAD}, {}, [done](const auto& dead) {
             done(dead.ok() && !dead->items.empty() ? Expect(false) : dead);
           });
         })
      .status();
}

}  // namespace

void AddNodeWorkloads(Workloads& workloads) { workloads["nodes"] = RunCluster; }

}  // namespace gcs::bench
