#include "server/native/client_call_queue.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>

#include "base/status.h"
#include "server/access/guard.h"
#include "server/engine/large_values.h"
#include "server/entities/common/checksum.h"
#include "server/entities/kv/keys.h"
#include "server/native/history.h"

namespace gcs::rpc {
namespace {

using control::Outcome;
using google::protobuf::Message;

// What a call or reply is charged on top of its bytes.
constexpr size_t kOverhead = 128;
constexpr size_t kMaxQueuedBytes = 32 * kMiB;
constexpr size_t kMaxSmallReplyBytes = 16 * kMiB;
constexpr size_t kMaxLargeCalls = 2;
constexpr size_t kMaxParkedCalls = 4096;
// Then the other clients get their turn.
constexpr int kCallsPerTurn = 2048;
constexpr int kCallsWarmedAtOnce = 16;
constexpr absl::Duration kRetryDelay = absl::Milliseconds(20);

// The request is encoded anew, since a retry may have its maps in another order.
uint64_t Digest(const Message& request) {
  std::string bytes = request.GetTypeName();
  {
    google::protobuf::io::StringOutputStream stream(&bytes);
    google::protobuf::io::CodedOutputStream output(&stream);
    output.SetSerializationDeterministic(true);
    request.SerializeToCodedStream(&output);
  }
  control::Checksum sum;
  sum.Add(bytes);
  return sum.value;
}

}  // namespace

ClientCallQueue::ClientCallQueue(Dispatcher& dispatcher, std::string client_id, Caller caller,
                                 Listener& listener)
    : dispatcher_(dispatcher),
      env_(dispatcher.env()),
      client_id_(std::move(client_id)),
      caller_(std::move(caller)),
      listener_(listener),
      run_(env_.loop, [this] { Run(); }) {}

ClientCallQueue::~ClientCallQueue() = default;

void ClientCallQueue::Submit(Method& method, Request request, control::RuleRunner::Charge charge) {
  if (!arrival_) arrival_ = env_.loop.Monotonic();
  const uint64_t sequence = request.sequence;
  const bool is_large = control::IsLarge(request.bytes.size());
  const size_t cost = kOverhead + (is_large ? 0 : request.bytes.size()) +
                      (request.fence ? request.fence->ByteSizeLong() : 0);
  Call call{&method, sequence, request.resent_since, *arrival_, std::move(request.bytes),
            nullptr, cost,     std::move(charge)};
  call.at = std::move(request.at);
  if (MustRunOnce(method.rule->kind)) {
    call.fence = std::move(request.fence);
    call.is_compared = request.is_compared;
  }
  if (const absl::Status refusal = CheckAccess(caller_.access, *method.rule); !refusal.ok()) {
    return Refuse(call, NoteIfRefused(call, refusal));
  }
  if (is_large && (large_calls_ >= kMaxLargeCalls || set_aside_.contains(sequence))) {
    return Refuse(call, Exhausted("this client has too many large requests under way"));
  }
  queued_bytes_ += cost;
  if (IsSoft(method.rule->kind)) ++queued_soft_calls_;
  if (is_large) {
    ParseInBackground(std::move(call));
  } else {
    queue_.push_back(std::move(call));
  }
}

void ClientCallQueue::Refuse(uint64_t sequence, const absl::Status& status) {
  Answer({sequence, Outcome::Failure(status)});
}

void ClientCallQueue::Refuse(const Call& call, const absl::Status& status) {
  Answer(call, Outcome::Failure(status));
}

void ClientCallQueue::Withdraw(uint64_t sequence) {
  const auto call = std::ranges::find(queue_, sequence, &Call::sequence);
  if (call == queue_.end() || call->method->rule->kind != v1::METHOD_KIND_WATCH) return;
  Release(*call);
  queue_.erase(call);
}

bool ClientCallQueue::saturated() const {
  return queued_bytes_ >= kMaxQueuedBytes || (queued_bytes_ > 0 && !env_.runner.MayReceive(0)) ||
         small_.bytes >= 2 * kMaxSmallReplyBytes;
}

void ClientCallQueue::Run() {
  arrival_.reset();
  for (int turn = 0; !queue_.empty(); ++turn) {
    if (turn == kCallsPerTurn) {
      run_.FireSoon();
      break;
    }
    if (turn % kCallsWarmedAtOnce == 0 && queue_.size() >= kCallsWarmedAtOnce) WarmNextCalls();
    Call& call = queue_.front();
    if (!HasRoomForReply(call.method->rule->kind) || !TryCall(call)) {
      RunSoftCalls();
      RetryLater();
      break;
    }
    Release(call);
    queue_.pop_front();
  }
  CloseGroup();
}

// Calls tend to come in runs of one method.
void ClientCallQueue::WarmNextCalls() {
  Method& method = *queue_.front().method;
  const control::Rule::Hint& hint = method.rule->hint;
  if (hint.table == nullptr) return;
  thread_local std::array<std::string, kCallsWarmedAtOnce> keys;
  absl::InlinedVector<absl::string_view, kCallsWarmedAtOnce> views;
  for (size_t i = 0; i < keys.size(); ++i) {
    const Call& call = queue_[i];
    if (call.method != &method || call.request.size() > kKiB) continue;
    if (!method.request->ParseFromString(call.request)) continue;
    hint.find_key(*method.request, keys[i]);
    views.push_back(keys[i]);
  }
  env_.durable.rows(*hint.table).Warm(views);
}

bool ClientCallQueue::HasRoomForReply(v1::MethodKind kind) const {
  return IsSoft(kind) || (small_.bytes < kMaxSmallReplyBytes && large_.bytes < kMaxValueBytes);
}

void ClientCallQueue::RunSoftCalls() {
  if (queued_soft_calls_ == 0) return;
  std::deque<Call> waiting;
  for (Call& call : queue_) {
    if (IsSoft(call.method->rule->kind) && TryCall(call)) {
      Release(call);
    } else {
      waiting.push_back(std::move(call));
    }
  }
  queue_ = std::move(waiting);
}

void ClientCallQueue::RetryLater() {
  run_.FireWithin(kRetryDelay);
  if (std::exchange(awaits_commit_, true)) return;
  env_.runner.AfterNextCommit(guard_.Wrap([this] {
    awaits_commit_ = false;
    run_.FireSoon();
  }));
}

void ClientCallQueue::Release(Call& call) {
  if (call.method == nullptr) return;  // It was set aside, and still counts.
  queued_bytes_ -= call.cost;
  if (IsSoft(call.method->rule->kind)) --queued_soft_calls_;
  if (!call.large) return;
  --large_calls_;
  call.large->upload.reset();
  dispatcher_.Discard(std::move(call.large->message));
}

void ClientCallQueue::CloseGroup() {
  if (group_ && !group_->empty() && !client_id_.empty()) dispatcher_.receipts().Save(client_id_);
  group_.reset();
}

control::CallId ClientCallQueue::IdOf(const Call& call) const {
  return {client_id_, call.sequence, lowest_awaited_, call.resent_since, call.digest};
}

bool ClientCallQueue::TryCall(Call& call) {
  // An answer would let a node believe that the leader has had its heartbeat.
  if (env_.role.may_be_replaced && !IsStatus(*call.method->rule) && !env_.role.HoldsLease())
    return false;
  if (call.sequence < lowest_awaited_) {
    Refuse(call, Aborted("call ", call.sequence, " is no longer awaited by its client"));
    return true;
  }
  if (call.parked_at && caller_.is_retired()) {
    Answer(call, {});  // As if nothing had come in time.
    return true;
  }
  Message& request = call.large ? *call.large->message : *call.method->request;
  const absl::Status parsed =
      call.large ? call.large->parsed
                 : control::ParseRequest(call.request, call.method->rule->limits, request);
  if (!parsed.ok()) {
    Refuse(call, parsed);
    return true;
  }
  if (call.at || dispatcher_.serves_only_history || IsOfHistoryService(*call.method->rule)) {
    AskHistory(call, request);
    return true;
  }
  if (call.is_compared) call.digest = call.large ? call.large->digest : Digest(request);
  if (!client_id_.empty() && MustRunOnce(call.method->rule->kind)) {
    if (std::optional<Outcome> earlier = dispatcher_.receipts().Recall(IdOf(call))) {
      Answer(call, *std::move(earlier));
      return true;
    }
  }
  if (group_ && group_->full()) CloseGroup();
  if (!group_) env_.runner.OpenGroup(group_);
  return Execute(call, request);
}

void ClientCallQueue::AskHistory(const Call& call, const Message& request) {
  const control::Rule& rule = *call.method->rule;
  if (dispatcher_.history == nullptr) return Refuse(call, NoHistory());
  if (rule.kind != v1::METHOD_KIND_READ && !IsStatus(rule)) {
    return Refuse(call, FailedPrecondition("the past can only be read, and ",
                                           rule.method->full_name(), " is no read"));
  }
  const std::shared_ptr<Message> copy(request.New());
  copy->CopyFrom(request);
  const auto answer = [this, method = call.method,
                       finish = AnswerFor(call)](const absl::StatusOr<std::string>& reply) {
    NoteIfRefused({method, 0, 0, {}}, reply.status()).IgnoreError();
    finish(reply);
  };
  dispatcher_.history->Ask({copy, call.at ? *call.at : v1::Instant(), caller_.credential},
                           guard_.Wrap(answer));
}

absl::Status ClientCallQueue::NoteIfRefused(const Call& call, absl::Status status) {
  if (absl::IsPermissionDenied(status) || absl::IsResourceExhausted(status)) {
    dispatcher_.refusals().Note(caller_.credential ? caller_.credential->identity.name : "",
                                call.method->rule->method->full_name(), status);
  }
  return status;
}

absl::Status ClientCallQueue::RunRule(control::Context& context, const Call& call,
                                      const Message& request, std::unique_ptr<state::Feed>& feed) {
  const control::Rule& rule = *call.method->rule;
  std::optional<access::Guard> guard;
  if (caller_.credential) {
    guard.emplace(caller_.credential->identity, rule, dispatcher_.tables());
    GCS_RETURN_IF_ERROR(NoteIfRefused(call, guard->CheckRequest(request, call.fence.get())));
  }
  if (rule.watch) {
    GCS_ASSIGN_OR_RETURN(feed, rule.watch(context, request));
    if (guard) feed = guard->FilterFeed(request, std::move(feed));
    return absl::OkStatus();
  }
  if (call.fence) {
    GCS_RETURN_IF_ERROR(context.AwaitLease());
    GCS_RETURN_IF_ERROR(control::CheckFence(context, *call.fence));
  }
  if (call.parked_at) context.waited = env_.loop.Monotonic() - *call.parked_at;
  if (rule.kind == v1::METHOD_KIND_WRITE) {
    if (!writer_) {
      writer_ = std::make_shared<state::Writer>(
          caller_.credential ? caller_.credential->identity.name : "", caller_.name,
          caller_.address);
    }
    context.writer = writer_;
  }
  Message& reply = *call.method->reply;
  reply.Clear();
  GCS_RETURN_IF_ERROR(rule.run(context, request, reply));
  if (!guard) return absl::OkStatus();
  guard->FilterReply(request, reply);
  return NoteIfRefused(call, guard->CheckChanges(context));
}

bool ClientCallQueue::Execute(Call& call, const Message& request) {
  const control::Rule& rule = *call.method->rule;
  std::unique_ptr<state::Feed> feed;
  const auto run = [&](control::Context& context) { return RunRule(context, call, request, feed); };
  const bool is_staged = call.large && call.large->upload;
  control::Attempt attempt = env_.runner.Try(
      rule.kind, run,
      is_staged ? call.large->upload->values() : absl::Span<const control::StagedValue>());
  control::Leftovers& leftovers = attempt.leftovers;

  if (attempt.verdict == control::Attempt::kBlocked) return false;
  if (!attempt.status.ok()) {
    Finish(call, Outcome::Failure(attempt.status, attempt.depends_on));
  } else if (feed) {
    listener_.OnFeed(call.sequence, std::move(feed));
    Answer(call, {});
  } else if (attempt.verdict == control::Attempt::kNeedsStaging) {
    Stage(call, std::move(leftovers.unstaged));
  } else if (leftovers.alarm) {
    Park(call, leftovers);
  } else if (leftovers.answer_later) {
    leftovers.answer_later(AnswerFor(call));
  } else if (control::IsLarge(leftovers.fill_bytes)) {
    AssembleInBackground(call, std::move(attempt));
  } else {
    for (Work& fill : leftovers.fills) fill();
    Finish(call,
           {.body = call.method->reply->SerializeAsString(), .depends_on = attempt.depends_on});
  }
  return true;
}

void ClientCallQueue::ParseInBackground(Call call) {
  ++large_calls_;
  const uint64_t sequence = call.sequence;
  std::shared_ptr<Message> message(call.method->request->New());
  std::string request = std::move(call.request);
  const control::RequestLimits& limits = call.method->rule->limits;
  const bool is_compared = call.is_compared;
  call.large = std::make_unique<LargeRequest>();
  set_aside_.emplace(sequence, std::move(call));
  auto resume = guard_.Wrap([this, sequence](LargeRequest parsed) {
    *set_aside_.at(sequence).large = std::move(parsed);
    Requeue(sequence);
  });
  dispatcher_.background().Post([&loop = env_.loop, message = std::move(message),
                                 request = std::move(request), &limits, is_compared,
                                 resume]() mutable {
    absl::Status parsed = control::ParseRequest(request, limits, *message);
    const uint64_t digest = is_compared ? Digest(*message) : 0;
    loop.Post([large = LargeRequest{std::move(parsed), std::move(message), nullptr, digest},
               resume]() mutable { resume(std::move(large)); });
  });
}

void ClientCallQueue::Stage(Call& call, std::vector<control::StagedValue> values) {
  const uint64_t sequence = call.sequence;
  call.large->upload = std::make_unique<control::Upload>(env_.loop, env_.runner, std::move(values),
                                                         [this, sequence] { Requeue(sequence); });
  if (set_aside_.try_emplace(sequence, std::move(call)).second) {
    call.method = nullptr;  // NOLINT(bugprone-use-after-move): marks it as moved.
  } else {
    Refuse(sequence, Invalid("two large requests have the sequence number ", sequence));
  }
}

void ClientCallQueue::Requeue(uint64_t sequence) {
  queue_.push_back(std::move(set_aside_.extract(sequence).mapped()));
  run_.FireSoon();
}

// The copy costs nothing, since a client with bytes in its queue may be left unread.
void ClientCallQueue::Park(const Call& call, const control::Leftovers& leftovers) {
  const uint64_t sequence = call.sequence;
  if (parked_.size() >= kMaxParkedCalls || parked_.contains(sequence)) {
    return Refuse(call, Exhausted("this client has too many calls that wait"));
  }
  Parked& parked = parked_[sequence];
  parked.call = {call.method, sequence, call.resent_since, call.arrival, call.request};
  parked.call.fence = call.fence;
  parked.call.is_compared = call.is_compared;
  parked.call.parked_at = call.parked_at.value_or(env_.loop.Monotonic());
  const auto resume = [this, sequence] {
    queue_.push_back(std::move(parked_.extract(sequence).mapped().call));
    queue_.back().arrival = env_.loop.Monotonic();
    Run();
  };
  parked.alarm = leftovers.alarm(resume);
  parked.patience.emplace(env_.loop, resume).FireWithin(leftovers.patience);
}

void ClientCallQueue::AssembleInBackground(Call& call, control::Attempt attempt) {
  GCS_CHECK(call.method->rule->kind == v1::METHOD_KIND_READ);
  std::unique_ptr<Message> reply(call.method->reply->New());
  std::swap(reply, call.method->reply);
  large_.bytes += attempt.leftovers.fill_bytes;
  auto answer = guard_.Wrap([this, method = call.method, sequence = call.sequence,
                             arrival = call.arrival, bytes = attempt.leftovers.fill_bytes,
                             depends_on = attempt.depends_on](std::string body) {
    large_.bytes -= bytes;
    Answer({method, sequence, 0, arrival}, {.body = std::move(body), .depends_on = depends_on});
  });
  dispatcher_.background().Post([&loop = env_.loop, reply = std::move(reply),
                                 fills = std::move(attempt.leftovers.fills), answer]() mutable {
    for (Work& fill : fills) fill();
    loop.Post([body = reply->SerializeAsString(), answer]() mutable { answer(std::move(body)); });
  });
}

control::Leftovers::Answer ClientCallQueue::AnswerFor(const Call& call) {
  return guard_.Wrap([this, method = call.method, sequence = call.sequence,
                      since = call.resent_since, arrival = call.arrival,
                      digest = call.digest](const absl::StatusOr<std::string>& reply) {
    Finish({.method = method,
            .sequence = sequence,
            .resent_since = since,
            .arrival = arrival,
            .digest = digest},
           reply.ok() ? Outcome{.body = *reply} : Outcome::Failure(reply.status()));
  });
}

void ClientCallQueue::Finish(const Call& call, Outcome outcome) {
  const v1::MethodKind kind = call.method->rule->kind;
  if (!client_id_.empty() && MustRunOnce(kind)) {
    dispatcher_.receipts().Remember(IdOf(call), outcome, kind == v1::METHOD_KIND_WRITE);
  }
  Answer(call, std::move(outcome));
}

void ClientCallQueue::Answer(const Call& call, Outcome outcome) {
  Answer({call.sequence, std::move(outcome), call.method->tally, call.arrival});
}

ClientCallQueue::Outbox& ClientCallQueue::OutboxFor(const Reply& reply) {
  return control::IsLarge(reply.outcome.body.size()) ? large_ : small_;
}

void ClientCallQueue::Answer(Reply reply) {
  Outbox& outbox = OutboxFor(reply);
  outbox.bytes += kOverhead + reply.outcome.body.size();
  if (reply.outcome.depends_on > env_.durable.durable()) {
    AwaitDurable(reply.outcome.depends_on);
    held_.push_back(std::move(reply));
  } else {
    outbox.ready.push_back(std::move(reply));
    listener_.OnReply();
  }
}

void ClientCallQueue::AwaitDurable(Revision revision) {
  if (awaited_ != 0 && awaited_ <= revision) return;
  awaited_ = revision;
  env_.runner.WhenDurable(revision, guard_.Wrap([this, revision] {
    if (awaited_ == revision) ReleaseHeld();
  }));
}

void ClientCallQueue::ReleaseHeld() {
  awaited_ = 0;
  size_t kept = 0;
  for (Reply& reply : held_) {
    if (reply.outcome.depends_on <= env_.durable.durable()) {
      OutboxFor(reply).ready.push_back(std::move(reply));
    } else {
      AwaitDurable(reply.outcome.depends_on);
      std::swap(held_[kept++], reply);
    }
  }
  held_.resize(kept);
  listener_.OnReply();
}

std::optional<ClientCallQueue::Reply> ClientCallQueue::Take(Outbox& outbox) {
  if (outbox.ready.empty()) return std::nullopt;
  Reply reply = std::move(outbox.ready.front());
  outbox.ready.pop_front();
  outbox.bytes -= kOverhead + reply.outcome.body.size();
  if (reply.tally != nullptr) {
    reply.tally->Add(reply.outcome.code, env_.loop.Monotonic() - reply.arrival);
  }
  if (!queue_.empty()) run_.FireSoon();
  return reply;
}

}  // namespace gcs::rpc
