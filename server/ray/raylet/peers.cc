#include "server/ray/raylet/peers.h"

#include <set>

#include "base/log.h"
#include "base/retry_delay.h"
#include "net/grpc_bytes.h"
#include "ray/raylet.pb.h"
#include "server/entities/workers/workers.h"
#include "server/ray/convert/records.h"
#include "server/schema/nodes.h"
#include "server/schema/workers.h"

namespace gcs::ray {
namespace {

constexpr absl::Duration kMaxResendDelay = absl::Seconds(1);
constexpr absl::Duration kAwaitLease = absl::Milliseconds(100);
// Long enough for the raylet's own report, which says more, to come first.
constexpr absl::Duration kSuspectAfter = absl::Seconds(5);

// Any other code comes from the transport, a proxy or a check of our token.
bool IsRefusal(const absl::Status& status) {
  return absl::IsAborted(status) || absl::IsUnimplemented(status);
}

}  // namespace

struct Peers::Link {
  std::shared_ptr<PeerTransport::Channel> channel;
  std::set<Ticket> calls{};
  // While calls keep failing: when to ask the raylet about this worker.
  std::optional<absl::Duration> suspect_at{};
};

struct Peers::Pending {
  LinkKey key;
  const google::protobuf::MethodDescriptor* method;
  grpc::ByteBuffer request;
  Sending sending;
  google::protobuf::Message* reply;
  OnEnd done;
  RetryDelay delay;
  Handle attempt{};
  std::optional<Timer> timer{};
  bool was_shut_out = false;
};

Peers::Peers(const control::Environment& env, const RayConfig& config, Raylets& raylets,
             PeerTransport& transport)
    : env_(env),
      config_(config),
      raylets_(raylets),
      transport_(transport),
      abandoning_(env.loop, "ending the calls to a dead process") {}

Peers::~Peers() = default;

Peers::Ticket Peers::Start(const v1::Address& peer,
                           const google::protobuf::MethodDescriptor& method,
                           const google::protobuf::Message& request, Sending sending,
                           google::protobuf::Message* reply, OnEnd done) {
  GCS_CHECK(!env_.durable.in_transaction());  // A rule may be undone, and a call cannot.
  const Ticket ticket = ++last_ticket_;
  if (stopped_) return ticket;
  const LinkKey key(peer.node_id(), peer.worker_id());
  calls_[ticket] =
      std::make_unique<Pending>(key, &method, ToBuffer(request), sending, reply, std::move(done),
                                RetryDelay(config_.resend_delay, kMaxResendDelay, 1.5));
  if (IsDead(key)) {
    env_.loop.Post(guard_.Wrap([this, ticket] { End(ticket, Unavailable("the peer is dead")); }));
    return ticket;
  }
  std::unique_ptr<Link>& link = links_[key];
  if (!link) link = std::make_unique<Link>(Connect(peer));
  link->calls.insert(ticket);
  Try(ticket);
  return ticket;
}

bool Peers::IsDead(const LinkKey& key) const {
  const state::Row& worker = env_.durable.Find(control::kWorkers, key.second);
  const state::Row& node = env_.durable.Find(control::kNodes, key.first);
  return !IsOfRay(node) || !control::IsLive(node) || (worker && !control::IsLive(worker));
}

std::shared_ptr<PeerTransport::Channel> Peers::Connect(const v1::Address& peer) {
  if (!peer.worker_id().empty())
    return transport_.Connect({peer.host(), static_cast<int>(peer.port())}, config_);
  Raylet* raylet = FindRaylet(raylets_, peer.node_id());
  if (raylet != nullptr && raylet->channel) return raylet->channel;
  const v1::Node node = control::kNodes.Decode(env_.durable.Find(control::kNodes, peer.node_id()));
  auto channel = transport_.Connect({node.host(), static_cast<int>(node.port())}, config_);
  if (raylet != nullptr) raylet->channel = channel;
  return channel;
}

void Peers::Try(Ticket ticket) {
  if (!env_.role.HoldsLease()) return TryLater(ticket, kAwaitLease);
  Pending& call = *calls_.at(ticket);
  call.attempt =
      links_.at(call.key)->channel->Call(*call.method, call.request, call.sending.timeout,
                                         std::bind_front(&Peers::OnAnswer, this, ticket));
}

void Peers::TryLater(Ticket ticket, absl::Duration delay) {
  calls_.at(ticket)->timer.emplace(env_.loop, [this, ticket] { Try(ticket); }).FireWithin(delay);
}

void Peers::OnAnswer(Ticket ticket, const absl::StatusOr<std::string>& answer) {
  Pending& call = *calls_.at(ticket);
  Link& link = *links_.at(call.key);
  absl::Status status = answer.status();
  if (status.ok() && call.reply != nullptr &&
      !control::ParseRequest(*answer, {SIZE_MAX}, *call.reply).ok()) {
    status = absl::InternalError("the answer is not a valid " + call.reply->GetTypeName());
  }
  if (status.ok()) link.suspect_at.reset();
  if (!status.ok()) ++failures_[call.method];
  if (status.ok() || (IsRefusal(status) ? call.sending.refusals-- <= 0 : !call.sending.insist))
    return status.ok() ? End(ticket, answer) : End(ticket, status);

  if (absl::IsUnauthenticated(status) && !std::exchange(call.was_shut_out, true)) {
    Log(Severity::kError, "a process on node ", Hex(call.key.first),
        " refuses this server's token for ", call.method->name());
  }
  TryLater(ticket, call.delay.Next());
  if (call.key.second.empty()) return;
  const absl::Duration now = env_.loop.Monotonic();
  if (link.suspect_at && now < *link.suspect_at) return;
  if (std::exchange(link.suspect_at, now + kSuspectAfter)) Suspect(call.key);
}

void Peers::Suspect(const LinkKey& key) {
  // Older raylets call every live driver dead. A driver's real end is reported until it is heard.
  const state::Row worker = env_.durable.Find(control::kWorkers, key.second);
  if (worker && control::kWorkers.Decode(worker).is_driver()) return;
  wire::IsLocalWorkerDeadRequest request;
  request.set_worker_id(key.second);
  Call<wire::IsLocalWorkerDeadReply>(
      AddressOfRaylet(key.first), request, {.timeout = kSuspectAfter, .insist = false},
      [this, key](const absl::StatusOr<wire::IsLocalWorkerDeadReply>& reply) {
        if (!reply.ok() || !reply->is_dead()) return;
        env_.runner.Apply([&](control::Context& context) {
          control::EndWorkerIfLive(context, key.second, v1::WORKER_EXIT_TYPE_SYSTEM_ERROR,
                                   "it cannot be reached, and its raylet no longer has it");
        });
        Abandon(key);
      });
}

void Peers::End(Ticket ticket, const absl::StatusOr<std::string>& answer) {
  const auto found = calls_.find(ticket);
  if (found == calls_.end()) return;
  const OnEnd done = std::move(found->second->done);
  Cancel(ticket);
  done(answer);
}

void Peers::Cancel(Ticket ticket) {
  const auto cancelled = calls_.extract(ticket);
  if (!cancelled) return;
  const auto link = links_.find(cancelled.mapped()->key);
  if (link == links_.end()) return;
  link->second->calls.erase(ticket);
  if (link->second->calls.empty()) links_.erase(link);
}

void Peers::OnDeath(const std::string& node_id, const std::string& worker_id) {
  Abandon({node_id, worker_id});
}

void Peers::Abandon(const LinkKey& key) {
  const bool whole_node = key.second.empty();
  std::vector<Ticket> tickets;
  auto link = links_.lower_bound(key);
  while (link != links_.end() &&
         (whole_node ? link->first.first == key.first : link->first == key)) {
    tickets.insert(tickets.end(), link->second->calls.begin(), link->second->calls.end());
    ++link;
  }
  if (tickets.empty()) return;
  abandoning_.Add([this, tickets = std::move(tickets), next = size_t{0}](TimeSlice& slice) mutable {
    while (next < tickets.size() && slice.TakeStep())
      End(tickets[next++], Unavailable("the peer is dead"));
    return next == tickets.size();
  });
}

void Peers::Stop() {
  stopped_ = true;
  while (!calls_.empty()) Cancel(calls_.begin()->first);
  links_.clear();
}

}  // namespace gcs::ray
