#include "server/native/session.h"

#include "proto/capabilities.h"
#include "server/entities/common/checks.h"

namespace gcs::rpc {
namespace {

constexpr size_t kMaxSubscriptions = 1'000'000;
constexpr int kFeedsPerFrame = 1024;
// Between looks at the budget of requests, while the stream is not read.
constexpr absl::Duration kAwaitRoom = absl::Milliseconds(20);
// An idle client is told the revision this often, which keeps its cursors and retries fresh.
constexpr absl::Duration kReportEvery = absl::Seconds(1);
// Without subscriptions it has no cursors, and its retries can do with less. So a node that sends
// heartbeats needs no reports at all.
constexpr int kQuietPeriodsWithoutCursors = 5;

}  // namespace

Session::Session(Dispatcher& dispatcher, Link& link, const Caller& caller)
    : dispatcher_(dispatcher),
      env_(dispatcher.env()),
      link_(link),
      caller_(caller),
      flush_(env_.loop, [this] { Flush(); }),
      report_(env_.loop, [this] { OnReportDue(); }),
      read_(env_.loop, [this] { ReadIfRoom(); }) {
  ReadIfRoom();
}

Session::~Session() {
  if (calls_) dispatcher_.sessions().erase(client_id_);
}

void Session::OnFrame(v1::ClientFrame& frame) {
  reading_ = false;
  if (closed_) return;
  absl::Status status = calls_ ? absl::OkStatus() : Greet(frame.hello());
  for (v1::Call& call : *frame.mutable_calls()) {
    if (status.ok()) status = Accept(call);
  }
  if (!status.ok()) {
    Close(status);
    return;
  }
  for (const uint64_t sequence : frame.cancels()) {
    if (subscriptions_.erase(sequence) == 0) calls_->Withdraw(sequence);
  }
  constexpr uint64_t kMaxCredit = uint64_t{1} << 40;
  const auto granted = static_cast<int64_t>(std::min(frame.credit(), kMaxCredit));
  credit_ = std::min<int64_t>(credit_ + granted, kMaxCredit);
  if (arriving_ && arriving_->sequence < frame.lowest_awaited()) arriving_.reset();
  calls_->Acknowledge(frame.lowest_awaited());
  calls_->Run();
  if (!awake_.empty()) flush_.FireSoon();
  ReadIfRoom();
}

absl::Status Session::Greet(const v1::Hello& hello) {
  GCS_RETURN_IF_ERROR(control::CheckId("the first frame's client", hello.client_id()));
  GCS_RETURN_IF_ERROR(control::CheckName("the client's name", hello.client_name()));
  client_id_ = hello.client_id();
  client_name_ = hello.client_name().empty() ? client_id_ : hello.client_name();
  // Calls that still wait in the old session would otherwise run out of order.
  if (const auto old = dispatcher_.sessions().find(client_id_);
      old != dispatcher_.sessions().end()) {
    old->second->Close(Aborted("the client has opened another stream"));
  }
  dispatcher_.sessions()[client_id_] = this;
  Caller named = caller_;
  named.name = hello.client_name();
  calls_.emplace(dispatcher_, client_id_, std::move(named), static_cast<Listener&>(*this));

  v1::ServerFrame frame;
  v1::Welcome& welcome = *frame.mutable_welcome();
  welcome.set_cluster_id(dispatcher_.tables().cluster_id);
  welcome.add_capabilities(kApi2);
  welcome.add_capabilities(kReadsAt);
  if (const state::ChangeLog* log = dispatcher_.tables().log())
    welcome.set_history_id(log->history_id());
  for (const Method& method : dispatcher_.methods()) {
    welcome.add_methods(method.rule->method->full_name());
  }
  frame.set_revision(reported_ = env_.durable.durable());
  writing_ = true;
  link_.Write(frame);
  report_.FireWithin(kReportEvery);
  return absl::OkStatus();
}

absl::Status Session::Accept(v1::Call& call) {
  if (call.sequence() == 0) return Invalid("a call has no sequence number");
  std::string request = std::move(*call.mutable_request());
  if (call.total_size() != 0) {
    GCS_RETURN_IF_ERROR(control::CheckSize("a request", call.total_size(), kMaxRequestBytes));
    // The client gives up a request, at its deadline, by starting on another.
    if (!arriving_ || arriving_->sequence != call.sequence()) {
      arriving_ = Pieces{.sequence = call.sequence(), .total_size = call.total_size()};
    }
    arriving_->bytes += request;
    if (arriving_->bytes.size() > call.total_size()) return Invalid("a request outgrew its size");
    if (arriving_->bytes.size() < call.total_size()) return absl::OkStatus();
    request = std::move(arriving_->bytes);
    arriving_.reset();
  }

  std::vector<Method>& methods = dispatcher_.methods();
  if (call.method() >= methods.size()) {
    calls_->Refuse(call.sequence(), Error(absl::StatusCode::kUnimplemented,
                                          "there is no method number ", call.method()));
  } else if (methods[call.method()].rule->watch && subscriptions_.size() >= kMaxSubscriptions) {
    calls_->Refuse(call.sequence(),
                   Exhausted("a client may have ", kMaxSubscriptions, " subscriptions"));
  } else {
    control::RuleRunner::Charge charge(env_.runner.budget(), request.size());
    calls_->Submit(
        methods[call.method()],
        {call.sequence(), call.resent_since(), std::move(request),
         call.has_fence() ? std::make_shared<v1::Fence>(call.fence()) : nullptr,
         /*is_compared=*/false, call.has_at() ? std::make_shared<v1::Instant>(call.at()) : nullptr},
        std::move(charge));
  }
  return absl::OkStatus();
}

void Session::Close(const absl::Status& status) {
  closed_ = true;
  if (calls_) dispatcher_.sessions().erase(client_id_);
  calls_.reset();
  arriving_.reset();
  subscriptions_.clear();
  report_.Stop();
  read_.Stop();
  link_.Close(status);
}

bool Session::HasRoomForArriving() {
  if (!arriving_ || arriving_->charge) return true;
  if (!env_.runner.MayReceive(arriving_->total_size)) return false;
  arriving_->charge.emplace(env_.runner.budget(), arriving_->total_size);
  arriving_->bytes.reserve(arriving_->total_size);
  return true;
}

void Session::ReadIfRoom() {
  if (reading_) return;
  if ((calls_ && calls_->saturated()) || !HasRoomForArriving()) return read_.FireWithin(kAwaitRoom);
  reading_ = true;
  link_.Read();
}

// A server that is cut off from its store cannot tell whether another leads by now, and would be
// missing this client's heartbeats. So it has the client look around.
void Session::OnReportDue() {
  if (caller_.is_retired()) return Close(Retired());
  const bool lacks_lease = env_.role.leads && !env_.role.HoldsLease();
  if (std::exchange(lacked_lease_, lacks_lease) && lacks_lease) {
    const absl::Status problem = env_.role.backend().health().problem;
    Close(Error(absl::StatusCode::kDeadlineExceeded, "the server has lost touch with its store",
                problem.ok() ? "" : ": ", problem.message()));
    return;
  }
  if (!subscriptions_.empty() || ++quiet_periods_ >= kQuietPeriodsWithoutCursors) {
    report_due_ = true;
    flush_.FireSoon();
  }
  report_.FireWithin(kReportEvery);
}

void Session::OnFeed(uint64_t sequence, std::unique_ptr<state::Feed> feed) {
  const auto wake = [this, sequence] {
    awake_.push_back(sequence);
    if (std::exchange(is_paced_, true)) return;
    dispatcher_.fanout().Add(guard_.Wrap([this] {
      is_paced_ = false;
      Flush();
    }));
  };
  subscriptions_.try_emplace(sequence, dispatcher_.stats(), client_name_, std::move(feed), wake);
}

void Session::OnWritten() {
  writing_ = false;
  Flush();
}

void Session::Flush() {
  if (writing_ || !calls_) return;
  frame_.Clear();
  AddReplies();
  AddNotifications();
  AddPiece();
  ReadIfRoom();

  const Revision revision = env_.durable.durable();
  const bool reports = std::exchange(report_due_, false) && revision != reported_;
  if (frame_.replies().empty() && frame_.notifications().empty() && !reports) {
    if (!awake_.empty() && credit_ > 0) flush_.FireSoon();
    return;
  }
  frame_.set_revision(reported_ = revision);
  frame_.set_caught_up(awake_.empty());
  frame_.set_is_unsure(!frame_.replies().empty() && !env_.role.HoldsLease());
  quiet_periods_ = 0;
  writing_ = true;
  link_.Write(frame_);
}

void Session::AddReplies() {
  constexpr size_t kReplyOverhead = 16;
  for (size_t bytes = 0; bytes < kFrameBytes;) {
    std::optional<ClientCallQueue::Reply> taken = calls_->TakeReply();
    if (!taken) return;
    bytes += kReplyOverhead + taken->outcome.body.size();
    // A feed is first pulled now, so that no change comes before the reply that opens it.
    if (subscriptions_.contains(taken->sequence)) awake_.push_back(taken->sequence);
    v1::Reply& reply = *frame_.add_replies();
    reply.set_sequence(taken->sequence);
    reply.set_code(static_cast<int>(taken->outcome.code));
    reply.set_body(std::move(taken->outcome.body));
  }
}

void Session::AddPiece() {
  if (!leaving_) {
    std::optional<ClientCallQueue::Reply> taken = calls_->TakeLargeReply();
    if (!taken) return;
    leaving_ = Pieces{taken->sequence, std::move(taken->outcome.body)};
  }
  v1::Reply& reply = *frame_.add_replies();
  reply.set_sequence(leaving_->sequence);
  reply.set_total_size(leaving_->bytes.size());
  reply.set_body(leaving_->bytes.substr(leaving_->sent, kFrameBytes));
  leaving_->sent += kFrameBytes;
  if (leaving_->sent < leaving_->bytes.size()) return;
  dispatcher_.Discard(std::move(leaving_->bytes));
  leaving_.reset();
}

void Session::AddNotifications() {
  size_t bytes = 0;
  const auto has_room = [&] { return bytes < kFrameBytes && credit_ > 0; };
  for (size_t turns = std::min<size_t>(awake_.size(), kFeedsPerFrame); turns > 0 && has_room();
       --turns) {
    const uint64_t sequence = awake_.front();
    awake_.pop_front();
    const auto subscription = subscriptions_.find(sequence);
    if (subscription == subscriptions_.end()) continue;
    v1::Notification* notification = nullptr;
    const bool more = subscription->second.feed().Pull([&](absl::string_view change) {
      if (notification == nullptr) notification = frame_.add_notifications();
      notification->add_changes(change.data(), change.size());
      bytes += change.size();
      credit_ -= static_cast<int64_t>(change.size());
      return has_room();
    });
    if (notification != nullptr) notification->set_sequence(sequence);
    if (more) awake_.push_back(sequence);
  }
}

}  // namespace gcs::rpc
