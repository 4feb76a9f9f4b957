#include "server/ray/raylet/peers.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <set>

#include "base/host_port.h"
#include "net/direct_channel.h"
#include "net/grpc_bytes.h"
#include "net/grpc_loop.h"
#include "net/token.h"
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

// A peer's own error is ABORTED, with the text in the details.
absl::Status ToStatus(const grpc::Status& status) {
  const std::string text =
      status.error_details().empty() ? status.error_message() : status.error_details();
  return {static_cast<absl::StatusCode>(status.error_code()),
          IsUtf8(text) ? text : Printable(text)};
}

}  // namespace

struct Peers::Link {
  grpc::GenericStub stub;
  std::set<Ticket> calls{};
  // While calls keep failing: when to ask the raylet about this worker.
  std::optional<absl::Duration> suspect_at{};
};

struct Peers::Attempt {
  grpc::ClientContext context;
  std::unique_ptr<grpc::GenericClientAsyncResponseReader> reader;
  grpc::ByteBuffer reply;
  grpc::Status status;
};

struct Peers::Pending {
  LinkKey key;
  std::string path;
  grpc::ByteBuffer request;
  Sending sending;
  Done<std::string> done;
  absl::Duration delay;
  std::weak_ptr<Attempt> attempt{};
  std::optional<Timer> timer{};
};

Peers::Peers(control::World& world, GrpcLoop& loop, const RayConfig& config, std::string token,
             ClientCredentials credentials)
    : world_(world),
      loop_(loop),
      config_(config),
      token_(std::move(token)),
      credentials_(std::move(credentials)) {
  const auto abandon_soon = [this](LinkKey key) {
    loop_.Post(guard_.Wrap([this, key = std::move(key)] { Abandon(key); }));
  };
  world.durable.ObserveDurable(control::kNodes, [abandon_soon](const state::Change& change) {
    if (Ends(change)) abandon_soon({std::string(change.key()), ""});
  });
  world.durable.ObserveDurable(control::kWorkers, [abandon_soon](const state::Change& change) {
    if (!Ends(change)) return;
    const v1::Worker worker = control::kWorkers.Decode(change.after);
    abandon_soon({worker.node_id(), worker.id()});
  });
}

Peers::~Peers() = default;

Peers::Ticket Peers::Start(const v1::Address& peer,
                           const google::protobuf::MethodDescriptor& method,
                           const google::protobuf::Message& request, Sending sending,
                           Done<std::string> done) {
  const Ticket ticket = ++last_ticket_;
  if (stopped_) return ticket;
  const LinkKey key(peer.node_id(), peer.worker_id());
  calls_[ticket] = std::make_unique<Pending>(key, PathOf(method), ToBuffer(request), sending,
                                             std::move(done), config_.resend_delay);
  if (IsDead(key)) {
    loop_.Post(guard_.Wrap([this, ticket] { End(ticket, Unavailable("the peer is dead")); }));
  } else {
    Connect(peer).calls.insert(ticket);
    Try(ticket);
  }
  return ticket;
}

bool Peers::IsDead(const LinkKey& key) const {
  const state::Row& worker = world_.Find(control::kWorkers, key.second);
  const state::Row& node = world_.Find(control::kNodes, key.first);
  return !IsOfRay(node) || !control::IsLive(node) || (worker && !control::IsLive(worker));
}

Peers::Link& Peers::Connect(const v1::Address& peer) {
  std::unique_ptr<Link>& link = links_[{peer.node_id(), peer.worker_id()}];
  if (link) return *link;
  HostPort address{peer.host(), static_cast<int>(peer.port())};
  if (peer.worker_id().empty()) {
    const v1::Node node = control::kNodes.Decode(world_.Find(control::kNodes, peer.node_id()));
    address = {node.host(), static_cast<int>(node.port())};
  }
  const int max_bytes = static_cast<int>(std::min<uint64_t>(config_.max_message_bytes, INT_MAX));
  grpc::ChannelArguments arguments = DirectChannelArguments();
  arguments.SetMaxReceiveMessageSize(max_bytes);
  arguments.SetMaxSendMessageSize(max_bytes);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1'000);
  // With the scheme, a host such as "unix" cannot be taken for one.
  link = std::make_unique<Link>(grpc::GenericStub(grpc::CreateCustomChannel(
      "dns:///" + address.ToString(), credentials_.Current(), arguments)));
  return *link;
}

void Peers::Try(Ticket ticket) {
  Pending& call = *calls_.at(ticket);
  if (!world_.HoldsLease()) {
    call.timer.emplace(loop_, [this, ticket] { Try(ticket); });
    call.timer->FireWithin(kAwaitLease);
    return;
  }
  const auto attempt = std::make_shared<Attempt>();
  call.attempt = attempt;
  if (!token_.empty()) attempt->context.AddMetadata(kAuthorizationKey, Bearer(token_));
  if (call.sending.timeout != absl::InfiniteDuration()) {
    const int64_t timeout_ms = absl::ToInt64Milliseconds(call.sending.timeout);
    attempt->context.set_deadline(gpr_time_from_millis(timeout_ms, GPR_TIMESPAN));
  }
  attempt->reader = links_.at(call.key)->stub.PrepareUnaryCall(&attempt->context, call.path,
                                                               call.request, &loop_.queue());
  attempt->reader->StartCall();
  attempt->reader->Finish(
      &attempt->reply, &attempt->status,
      loop_.Expect([this, ticket, attempt](bool /*ok*/) { OnAnswer(ticket, *attempt); }));
}

void Peers::OnAnswer(Ticket ticket, const Attempt& attempt) {
  const auto found = calls_.find(ticket);
  if (found == calls_.end()) return;
  Pending& call = *found->second;
  Link& link = *links_.at(call.key);
  const absl::Status status = ToStatus(attempt.status);
  if (status.ok()) {
    link.suspect_at.reset();
    End(ticket, Flatten(attempt.reply));
    return;
  }
  const bool unreached = absl::IsUnavailable(status) || absl::IsUnknown(status);
  if (unreached ? !call.sending.insist : call.sending.refusals-- <= 0) {
    End(ticket, status);
    return;
  }
  call.timer.emplace(loop_, [this, ticket] { Try(ticket); });
  call.timer->FireWithin(call.delay);
  call.delay = std::max(call.delay, std::min(call.delay * 1.5, kMaxResendDelay));
  if (call.key.second.empty()) return;
  const absl::Duration now = loop_.Monotonic();
  if (link.suspect_at && now < *link.suspect_at) return;
  if (std::exchange(link.suspect_at, now + kSuspectAfter)) Suspect(call.key);
}

void Peers::Suspect(const LinkKey& key) {
  wire::IsLocalWorkerDeadRequest request;
  request.set_worker_id(key.second);
  Call<wire::IsLocalWorkerDeadReply>(
      Raylet(key.first), request, {.timeout = kSuspectAfter, .insist = false},
      [this, key](const absl::StatusOr<wire::IsLocalWorkerDeadReply>& reply) {
        if (!reply.ok() || !reply->is_dead()) return;
        {
          control::Context context(world_);
          control::EndWorkerIfLive(context, key.second, v1::WORKER_EXIT_TYPE_SYSTEM_ERROR,
                                   "it cannot be reached, and its raylet no longer has it");
          context.Commit();
        }
        Abandon(key);
      });
}

void Peers::End(Ticket ticket, absl::StatusOr<std::string> result) {
  const auto found = calls_.find(ticket);
  if (found == calls_.end()) return;
  const Done<std::string> done = std::move(found->second->done);
  Cancel(ticket);
  done(std::move(result));
}

void Peers::Cancel(Ticket ticket) {
  const auto cancelled = calls_.extract(ticket);
  if (!cancelled) return;
  const Pending& call = *cancelled.mapped();
  if (const auto attempt = call.attempt.lock()) attempt->context.TryCancel();
  const auto link = links_.find(call.key);
  if (link == links_.end()) return;
  link->second->calls.erase(ticket);
  if (link->second->calls.empty() && !call.key.second.empty()) links_.erase(link);
}

void Peers::Abandon(const LinkKey& key) {
  const bool whole_node = key.second.empty();
  std::vector<Ticket> tickets;
  auto link = links_.lower_bound(key);
  while (link != links_.end() &&
         (whole_node ? link->first.first == key.first : link->first == key)) {
    tickets.insert(tickets.end(), link->second->calls.begin(), link->second->calls.end());
    link = links_.erase(link);
  }
  for (const Ticket ticket : tickets) End(ticket, Unavailable("the peer is dead"));
}

void Peers::Stop() {
  stopped_ = true;
  while (!calls_.empty()) Cancel(calls_.begin()->first);
  links_.clear();
}

}  // namespace gcs::ray
