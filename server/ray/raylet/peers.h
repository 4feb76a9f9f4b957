#pragma once

#include "base/async/sliced_task.h"
#include "gcs/v1/actor.pb.h"
#include "proto/methods.h"
#include "server/engine/environment.h"
#include "server/ray/raylet/raylet.h"

namespace gcs::ray {

// How a call to a peer is sent.
struct Sending {
  // For each try. The default suits a call that the peer answers at once.
  absl::Duration timeout = absl::Seconds(15);
  // Whether to try again, for as long as the peer lives, while no answer comes.
  bool insist = true;
  // How often to try again when the peer answers with an error of its own.
  int refusals = 0;
};

// For a call that the peer holds open until something has happened.
inline constexpr absl::Duration kNoTimeout = absl::InfiniteDuration();

inline v1::Address AddressOfRaylet(const std::string& node_id) {
  v1::Address address;
  address.set_node_id(node_id);
  return address;
}

// The server's calls to raylets and workers, with their retries. It belongs to the loop, and sends
// nothing while the server does not hold its lease.
//
// A failed try is no evidence of anything, whatever its code: the peer may have done the work, and
// may live. So a call that insists ends only with an answer, with the peer's own error, or with
// UNAVAILABLE once the peer is known to be dead. A worker that stays out of reach is asked after.
class Peers {
 public:
  using Ticket = uint64_t;
  template <typename Reply>
  using Done = std::function<void(absl::StatusOr<Reply>)>;
  using OnEnd = std::function<void(const absl::StatusOr<std::string>&)>;

  Peers(const control::Environment& env, const RayConfig& config, Raylets& raylets,
        PeerTransport& transport);
  ~Peers();

  // The request's type says which method it is for. `done` runs after this has returned.
  template <typename Reply, typename Request>
  Ticket Call(const v1::Address& peer, const Request& request, Sending sending, Done<Reply> done) {
    const auto reply = std::make_shared<Reply>();
    return Start(peer, MethodTaking<Request>(), request, sending, reply.get(),
                 [reply, done = std::move(done)](const absl::StatusOr<std::string>& answer) {
                   answer.ok() ? done(std::move(*reply)) : done(answer.status());
                 });
  }
  // For a reply that is parsed later, if at all.
  template <typename Request>
  Ticket CallEncoded(const v1::Address& peer, const Request& request, Sending sending, OnEnd done) {
    return Start(peer, MethodTaking<Request>(), request, sending, nullptr, std::move(done));
  }
  // For a reply with nothing in it. `done` may be null.
  template <typename Request>
  Ticket Tell(const v1::Address& peer, const Request& request, Sending sending = {},
              std::function<void(const absl::Status&)> done = nullptr) {
    return CallEncoded(peer, request, sending,
                       [done = std::move(done)](const absl::StatusOr<std::string>& answer) {
                         if (done) done(answer.status());
                       });
  }

  // Its `done` will not run. A call that has ended is ignored.
  void Cancel(Ticket ticket);
  // Soon ends the calls to the dead worker or, without one, to the dead node and all its workers.
  void OnDeath(const std::string& node_id, const std::string& worker_id = "");
  // Cancels every call, now and from now on.
  void Stop();

  // How many tries of each method have failed.
  using Failures = std::map<const google::protobuf::MethodDescriptor*, uint64_t>;
  const Failures& failures() const { return failures_; }

 private:
  struct Link;
  struct Pending;
  // The node's id and the worker's, which is empty for the raylet.
  using LinkKey = std::pair<std::string, std::string>;

  // `reply` may be null.
  Ticket Start(const v1::Address& peer, const google::protobuf::MethodDescriptor& method,
               const google::protobuf::Message& request, Sending sending,
               google::protobuf::Message* reply, OnEnd done);
  bool IsDead(const LinkKey& key) const;
  std::shared_ptr<PeerTransport::Channel> Connect(const v1::Address& peer);
  void Try(Ticket ticket);
  void TryLater(Ticket ticket, absl::Duration delay);
  void OnAnswer(Ticket ticket, const absl::StatusOr<std::string>& answer);
  void End(Ticket ticket, const absl::StatusOr<std::string>& answer);
  void Suspect(const LinkKey& key);
  void Abandon(const LinkKey& key);

  const control::Environment env_;
  const RayConfig& config_;
  Raylets& raylets_;
  PeerTransport& transport_;
  bool stopped_ = false;
  Ticket last_ticket_ = 0;
  // Of the peers that have calls open.
  std::map<LinkKey, std::unique_ptr<Link>> links_;
  std::map<Ticket, std::unique_ptr<Pending>> calls_;
  Failures failures_;
  SlicedQueue abandoning_;
  WeakCallbackGuard guard_;
};

}  // namespace gcs::ray
