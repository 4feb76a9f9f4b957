#pragma once

#include "gcs/v1/actor.pb.h"
#include "gcs/v1/group.pb.h"
#include "server/ray/config/front_options.h"
#include "tests/support/cluster_test.h"
#include "tests/support/fake_call.h"
#include "tests/support/ray_messages.h"
#include "tests/support/scripted_peers.h"

namespace gcs::ray {

// A ClusterTest with Ray's front. The test makes Ray's calls, and answers for raylets and workers.
class RayTest : public ClusterTest {
 protected:
  // It lasts until the server is destroyed, or the test gives up on it.
  using OpenCall = std::list<FakeCall>::iterator;

  RayTest();
  ~RayTest() override;

  // It makes the call, and leaves the loop to the test.
  OpenCall Begin(const google::protobuf::Message& request);
  // A raylet's stream to the syncer.
  OpenCall OpenSyncStream(int node);

  // These run the loop while there is work.
  OpenCall Send(const google::protobuf::Message& request,
                absl::Duration timeout = absl::InfiniteDuration());
  OpenCall SendEncoded(const google::protobuf::Descriptor& type, std::string request,
                       absl::Duration timeout = absl::InfiniteDuration());
  // From one of the own processes of the head with this number.
  OpenCall SendAsHead(int node, const google::protobuf::Message& request,
                      absl::Duration timeout = absl::InfiniteDuration());
  void GiveUp(OpenCall call);

  // As StatusIn. It ends the test if the call is still open.
  static absl::Status Outcome(OpenCall call);
  // For a call that must succeed at once.
  void Do(const google::protobuf::Message& request) { Must(Outcome(Send(request))); }

  // The open calls to peers, as in "RequestWorkerLease 1", without probes and polls.
  std::vector<std::string> Open();
  // The first with this description. It ends the test if there is none.
  const ScriptedPeers::Call& Find(const std::string& description);
  void Answer(const std::string& description, absl::StatusOr<std::string> answer = "");

  // How many calls of a method are open, probes and polls too.
  size_t CountOpen(const std::string& method) const;

  bool IsOpen(const std::string& description);

  v1::Actor Actor(int number);
  v1::PlacementGroup Group(int number);

  // For the next server.
  FrontOptions front_options_;
  // Whether the server's front has come through its start.
  bool has_started_ = false;

 private:
  std::map<uint64_t, ScriptedPeers::Call>::iterator Locate(const std::string& description);

  ScriptedPeers peers_;
  rpc::Protocol* front_ = nullptr;
  std::list<FakeCall> calls_;
};

}  // namespace gcs::ray
