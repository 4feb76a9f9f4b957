#include "absl/time/clock.h"
#include "accessors/await.h"
#include "base/program.h"
#include "bench/load/ray_link.h"
#include "ray/kv.pb.h"
#include "ray/node.pb.h"

namespace gcs::bench {
namespace {

absl::Status Put(const Arguments& a) {
  GCS_ASSIGN_OR_RETURN(Link* const link, ConnectToRay(a));
  const auto put = [&](Pipeline::Done done) {
    wire::InternalKVPutRequest request;
    request.set_namespace_(kNamespace);
    request.set_key(a.Key(done.number));
    request.set_value(a.Value(done.number));
    request.set_overwrite(true);
    link->Call<wire::InternalKVPutReply>(
        request, Checking(done, [](const auto& reply) { return reply.added(); }));
  };
  return Measure(a, put, OnNetwork());
}

absl::Status Get(const Arguments& a) {
  GCS_ASSIGN_OR_RETURN(Link* const link, ConnectToRay(a));
  const auto get = [&](Pipeline::Done done) {
    wire::InternalKVGetRequest request;
    request.set_namespace_(kNamespace);
    request.set_key(a.Key(done.number));
    link->Call<wire::InternalKVGetReply>(request, Checking(done, [&a, done](const auto& reply) {
                                           return reply.value() == a.Value(done.number);
                                         }));
  };
  return Measure(a, get, OnNetwork());
}

absl::Status List(const Arguments& a) {
  GCS_ASSIGN_OR_RETURN(Link* const link, ConnectToRay(a));
  const auto list = [&](Pipeline::Done done) {
    wire::InternalKVKeysRequest request;
    request.set_namespace_(kNamespace);
    request.set_prefix(a.prefix);
    link->Call<wire::InternalKVKeysReply>(request, Checking(done, [&a](const auto& reply) {
                                            return std::cmp_equal(reply.results_size(), a.records);
                                          }));
  };
  return Measure(a, list, OnNetwork());
}

absl::Status DeletePrefix(const Arguments& a) {
  GCS_ASSIGN_OR_RETURN(Link* const link, ConnectToRay(a));
  const auto erase = [&](Pipeline::Done done) {
    wire::InternalKVDelRequest request;
    request.set_namespace_(kNamespace);
    request.set_key(a.prefix);
    request.set_del_by_prefix(true);
    link->Call<wire::InternalKVDelReply>(request, Checking(done, [&a](const auto& reply) {
                                           return std::cmp_equal(reply.deleted_num(), a.records);
                                         }));
  };
  return Measure(a, erase, OnNetwork());
}

// Asks for a key each millisecond. Prints a line when it begins, and its longest wait on SIGTERM.
absl::Status Probe(const Arguments& a) {
  struct Prober {
    explicit Prober(Link& link) : link(link) { request.set_key("probe"); }

    void Ask() {
      link.Call<wire::InternalKVExistsReply>(request, [this, start = MonotonicNow()](auto reply) {
        ExitUnlessOk(reply.ok() ? Expect(!reply->exists()) : reply.status());
        slowest = std::max(slowest, MonotonicNow() - start);
        if (finish) return finish(slowest);
        pause.FireWithin(absl::Milliseconds(1));
      });
    }

    Link& link;
    wire::InternalKVExistsRequest request;
    Timer pause{Network(), [this] { Ask(); }};
    absl::Duration slowest;
    Callback<absl::Duration> finish;
  };
  const StopSignals stop;
  GCS_ASSIGN_OR_RETURN(Link* const link, ConnectToRay(a));
  auto& prober = Lasting<Prober>(*link);
  Network().Post([&prober] { prober.Ask(); });
  Print({});
  stop.Wait();
  GCS_ASSIGN_OR_RETURN(const absl::Duration slowest, Await<absl::Duration>([&](auto done) {
                         Network().Post([&prober, done] { prober.finish = done; });
                       }));
  Print({{"slowest_ms", absl::ToDoubleMilliseconds(slowest)}});
  return absl::OkStatus();
}

// KubeRay's probe, every 5 ms until SIGTERM. It prints when each began and how long it took.
absl::Status CheckAlive(const Arguments& a) {
  GCS_ASSIGN_OR_RETURN(Link* const link, ConnectToRay(a));
  for (;; absl::SleepFor(absl::Milliseconds(5))) {
    const absl::Duration start = MonotonicNow();
    GCS_RETURN_IF_ERROR(Ask<wire::CheckAliveReply>(*link, wire::CheckAliveRequest()).status());
    Print({{"start", absl::ToDoubleSeconds(start)},
           {"seconds", absl::ToDoubleSeconds(MonotonicNow() - start)}});
  }
}

}  // namespace

void AddRayKeyWorkloads(Workloads& workloads) {
  workloads.insert({{"ray-put", Put},
                    {"ray-get", Get},
                    {"ray-list", List},
                    {"ray-delete-prefix", DeletePrefix},
                    {"ray-check-alive", CheckAlive},
                    {"ray-probe", Probe}});
}

}  // namespace gcs::bench
