#pragma once

#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "gcs/v1/common.pb.h"
#include "net/tls.h"
#include "proto/methods.h"
#include "server/engine/world.h"
#include "server/ray/config/settings.h"

namespace gcs {
class GrpcLoop;
}

namespace gcs::ray {

struct Sending {
  // For each try.
  absl::Duration timeout = absl::InfiniteDuration();
  // Whether to try again, for as long as the peer lives, when it cannot be reached.
  bool insist = true;
  // How often to try again when it answers with an error.
  int refusals = 0;
};

// A raylet's address, for Peers.
inline v1::Address Raylet(const std::string& node_id) {
  v1::Address address;
  address.set_node_id(node_id);
  return address;
}

// The server's calls to raylets and workers. A call ends with UNAVAILABLE when its peer dies. A
// failed call is no evidence of death, but a worker that stays out of reach is asked after.
// Nothing is sent while the server does not hold its lease.
class Peers {
 public:
  using Ticket = uint64_t;
  template <typename Reply>
  using Done = std::function<void(absl::StatusOr<Reply>)>;

  // `token` may be empty.
  Peers(control::World& world, GrpcLoop& loop, const RayConfig& config, std::string token,
        ClientCredentials credentials);
  ~Peers();

  // The request's type says which method it is for. `done` runs after this has returned.
  template <typename Reply, typename Request>
  Ticket Call(const v1::Address& peer, const Request& request, Sending sending, Done<Reply> done) {
    return Start(peer, MethodTaking<Request>(), request, sending,
                 [done = std::move(done)](const absl::StatusOr<std::string>& bytes) {
                   Reply reply;
                   if (!bytes.ok()) return done(bytes.status());
                   if (reply.ParseFromString(*bytes)) return done(std::move(reply));
                   done(absl::InternalError("the answer is not a valid " + reply.GetTypeName()));
                 });
  }

  // For a reply with nothing in it. `done` may be null.
  template <typename Request>
  Ticket Tell(const v1::Address& peer, const Request& request, Sending sending = {},
              std::function<void(const absl::Status&)> done = nullptr) {
    return Start(peer, MethodTaking<Request>(), request, sending,
                 [done = std::move(done)](const absl::StatusOr<std::string>& bytes) {
                   if (done) done(bytes.status());
                 });
  }

  // Its `done` will not run. A call that has ended is ignored.
  void Cancel(Ticket ticket);

  // Cancels every call, now and from now on.
  void Stop();

 private:
  struct Link;
  struct Pending;
  struct Attempt;
  // The node's id and the worker's, which is empty for the raylet.
  using LinkKey = std::pair<std::string, std::string>;

  Ticket Start(const v1::Address& peer, const google::protobuf::MethodDescriptor& method,
               const google::protobuf::Message& request, Sending sending, Done<std::string> done);
  bool IsDead(const LinkKey& key) const;
  Link& Connect(const v1::Address& peer);
  void Try(Ticket ticket);
  void OnAnswer(Ticket ticket, const Attempt& attempt);
  void End(Ticket ticket, absl::StatusOr<std::string> result);
  void Suspect(const LinkKey& key);
  // Ends the calls to the worker or, without one, to the node and all its workers.
  void Abandon(const LinkKey& key);

  control::World& world_;
  GrpcLoop& loop_;
  const RayConfig& config_;
  const std::string token_;
  ClientCredentials credentials_;
  bool stopped_ = false;
  Ticket last_ticket_ = 0;
  std::map<LinkKey, std::unique_ptr<Link>> links_;
  std::map<Ticket, std::unique_ptr<Pending>> calls_;
  WeakCallbackGuard guard_;
};

}  // namespace gcs::ray
