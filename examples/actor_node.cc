// A node that hosts actors for the server. Its workers are only names in a set; a real node would
// start a process or a thread for each. The server chooses the nodes, and keeps count of their
// CPUs.
//
//   actor_node SERVER NAME
//   gcsctl groups create pair --detached --strategy strict_spread --bundle CPU=1 --bundle CPU=1
//   gcsctl actors create counter --detached --max-restarts -1 --group pair --resource CPU=1

#include <future>
#include <iostream>
#include <set>

#include "absl/strings/str_cat.h"
#include "gcs/accessors/await.h"
#include "gcs/accessors/node_handler.h"
#include "gcs/accessors/node_info_accessor.h"
#include "gcs/accessors/worker_info_accessor.h"
#include "gcs/client/gcs_client.h"

namespace {

// The client calls one method at a time, so this needs no lock.
class Host final : public gcs::NodeHandler {
 public:
  Host(gcs::Accessors& store, std::string name) : store_(store), name_(std::move(name)) {}

  void LeaseWorker(const gcs::v1::LeaseWorker& /*request*/,
                   gcs::Callback<gcs::v1::LeaseResult> done) override {
    const std::string worker_id = absl::StrCat(name_, "/", ++workers_made_);
    workers_.insert(worker_id);
    gcs::v1::LeaseResult result;
    result.mutable_grant()->mutable_address()->set_worker_id(worker_id);
    done(result);
  }

  void StartActor(const gcs::v1::Actor& actor, gcs::StatusCallback done) override {
    Say(absl::StrCat("runs ", actor.id(), " after ", actor.num_restarts(), " restarts"));
    done(absl::OkStatus());
  }

  void StopWorker(const gcs::v1::StopWorker& request, gcs::StatusCallback done) override {
    workers_.erase(request.worker_id());
    Say("has stopped " + request.actor().id());
    done(absl::OkStatus());
  }

  void CommitBundles(const gcs::v1::GroupBundles& bundles, gcs::StatusCallback done) override {
    Say(absl::StrCat("holds ", bundles.bundles_size(), " of the bundles of ", bundles.group_id()));
    done(absl::OkStatus());
  }

  void Reconcile(const gcs::v1::Reconcile& known, gcs::StatusCallback done) override {
    const std::set<std::string> wanted(known.worker_ids().begin(), known.worker_ids().end());
    for (const std::string& worker_id : std::exchange(workers_, wanted)) {
      if (wanted.contains(worker_id)) continue;
      store_.Workers().AsyncReportFailure(
          worker_id, {gcs::v1::WORKER_EXIT_TYPE_INTENDED_SYSTEM_EXIT, "it had no actor"}, nullptr);
    }
    done(absl::OkStatus());
  }

  void Say(const std::string& news) const { std::cout << name_ + " " + news + "\n" << std::flush; }

 private:
  gcs::Accessors& store_;
  const std::string name_;
  int workers_made_ = 0;
  std::set<std::string> workers_;
};

// Returns when the node has been declared dead.
absl::Status Serve(const std::string& address, const std::string& name) {
  std::promise<absl::Status> death;
  const auto client = gcs::GcsClient::Connect({.address = address, .name = name});
  if (!client.ok()) return client.status();
  gcs::NodeInfoAccessor& nodes = (*client)->Nodes();

  gcs::v1::Node node;
  node.set_id(name);
  (*node.mutable_total_resources())["CPU"] = 2;
  const auto on_dead = [&](const absl::Status& why) { death.set_value(why); };
  const auto registered =
      gcs::Await<gcs::Revision>([&](auto done) { nodes.RegisterSelf(node, on_dead, done); });
  if (!registered.ok()) return registered.status();

  const auto host = std::make_shared<Host>(**client, name);
  // While the term is not held, the server may be starting this node's actors elsewhere.
  const gcs::Subscription term =
      nodes.TermOf(name).OnChange([host](gcs::TermState state, const absl::Status& /*why*/) {
        host->Say(state == gcs::TermState::kHeld ? "resumes its actors" : "pauses its actors");
      });
  gcs::Subscription serving;
  absl::Status status =
      gcs::Await([&](auto done) { serving = nodes.AsyncServe(name, host, done); });
  if (!status.ok()) return status;
  host->Say("is ready");
  return death.get_future().get();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: actor_node SERVER NAME\n";
    return 2;
  }
  const absl::Status end = Serve(argv[1], argv[2]);
  std::cerr << argv[2] << ": " << end << "\n";
  return 1;
}
