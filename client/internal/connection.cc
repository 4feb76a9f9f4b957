#include "client/internal/connection.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "proto/capabilities.h"
#include "proto/methods.h"

namespace gcs::client {
namespace {

constexpr absl::Duration kFirstBackoff = absl::Milliseconds(10);
constexpr absl::Duration kMaxBackoff = absl::Milliseconds(250);
constexpr absl::Duration kWelcomeTimeout = absl::Seconds(3);
// Where there are other servers to try. It doubles for each that is silent.
constexpr absl::Duration kFirstWelcomeTimeout = absl::Milliseconds(400);
// After so many that led nowhere, the leader is taken to be within the standby's reach only.
constexpr int kMaxHints = 2;
// Looking for calls past their deadline visits them all, so it is not done more often than this.
constexpr absl::Duration kExpiryPeriod = absl::Milliseconds(10);

// With several frames under way, the server works on one while the client makes the next.
constexpr int kCallsPerFrame = 256;
// What a call is charged on top of its request.
constexpr size_t kCallOverhead = 256;
// Well below what makes the server stop reading, so that heartbeats always get through.
constexpr size_t kCallWindowBytes = 8 * kMiB;
constexpr int64_t kChangeWindowBytes = 4 * kMiB;

}  // namespace

std::vector<std::string> SplitAddresses(absl::string_view list) {
  std::vector<std::string> addresses = absl::StrSplit(list, ',');
  for (std::string& address : addresses) {
    absl::StripAsciiWhitespace(&address);
    if (address.rfind(':') == 0) address.insert(0, "127.0.0.1");
  }
  return addresses;
}

size_t Connection::Pending::cost() const { return kCallOverhead + call.request.size(); }

Connection::Connection(EventLoop& loop, Transport& transport, Random random,
                       const ClientOptions& options, Delivery& delivery, Reporter& reporter)
    : loop_(loop),
      transport_(transport),
      random_(random),
      delivery_(delivery),
      reporter_(reporter),
      addresses_(SplitAddresses(options.address)),
      max_pending_bytes_(options.max_pending_bytes),
      finds_leader_(options.finds_leader),
      welcome_timeout_(kFirstWelcomeTimeout),
      backoff_(kFirstBackoff),
      reconnect_(loop, [this] { stream_ ? OnWelcomeOverdue() : Connect(); }),
      server_timeout_(loop, [this] { EndAwaitServer(Unavailable(Trouble())); }),
      expire_(loop, [this] { ExpireCalls(); }),
      flush_(loop, [this] { Flush(); }),
      deliver_(loop, [this] { delivery_.Push(deliveries_); }) {
  hello_.set_client_id(random_.Bytes(16));
  hello_.set_client_name(options.name);
  Connect();
}

Connection::~Connection() {
  const absl::Status cancelled = absl::CancelledError("the client was destroyed");
  EndAwaitServer(cancelled);
  for (auto& [sequence, pending] : calls_) {
    if (pending.call.done) Deliver({std::move(pending.call.done), cancelled});
  }
  delivery_.Push(deliveries_);
}

void Connection::AwaitServer(absl::Duration timeout, Completion done) {
  on_server_ = std::move(done);
  server_timeout_.FireWithin(timeout);
  if (welcomed_) EndAwaitServer(absl::OkStatus());
}

void Connection::EndAwaitServer(const absl::Status& status) {
  server_timeout_.Stop();
  if (on_server_) std::exchange(on_server_, nullptr)(status, "");
}

std::string Connection::Trouble() const {
  if (welcomed_) return "";
  return absl::StrCat("cannot reach a server at ", absl::StrJoin(addresses_, " or "), ": ",
                      trouble_.ok() ? "no answer yet" : trouble_.message());
}

void Connection::Connect() {
  address_ = preferred_.empty() ? NextAddress() : std::exchange(preferred_, "");
  stream_ = transport_.Open(address_, *this);
  v1::ClientFrame frame;
  *frame.mutable_hello() = hello_;
  if (!finds_leader_) frame.mutable_hello()->add_capabilities(kWantsThisServer);
  if (hints_since_welcome_ < kMaxHints) frame.mutable_hello()->add_capabilities(kFollowsHints);
  writing_ = true;
  stream_->Write(frame);
  if (addresses_.size() == 1) welcome_timeout_ = kWelcomeTimeout;
  reconnect_.FireWithin(welcome_timeout_);
}

void Connection::OnWelcomeOverdue() {
  const absl::Duration waited =
      std::exchange(welcome_timeout_, std::min(2 * welcome_timeout_, kWelcomeTimeout));
  OnClosed(Unavailable("no answer in ", absl::FormatDuration(waited)));
}

// Not the one that has just failed, if there is another.
const std::string& Connection::NextAddress() {
  if (addresses_[attempts_ % addresses_.size()] == address_) ++attempts_;
  return addresses_[attempts_++ % addresses_.size()];
}

void Connection::OnClosed(const absl::Status& status) {
  // gRPC's text for a failed connect is long, and ends with the part that matters.
  const std::vector<absl::string_view> parts = absl::StrSplit(status.message(), "remote host: ");
  trouble_ = Unavailable(status.ok() ? "the server closed the stream" : parts.back());
  if (welcomed_) reporter_.Reconnecting(Within(address_, trouble_));
  if (welcomed_ && !absl::IsDeadlineExceeded(status)) preferred_ = address_;
  stream_.reset();
  flow_ = {};
  for (auto& [sequence, pending] : calls_) pending.sent = false;
  if (std::exchange(welcomed_, false) && observer_ != nullptr) observer_->OnDisconnected();
  // While servers are given a new token one by one, another may still take ours.
  if (absl::IsUnauthenticated(status)) refusal_ = Within(address_, status);
  if (++failures_ >= addresses_.size() && !refusal_.ok()) OnRefused();

  reconnect_.Stop();
  reconnect_.FireWithin(backoff_ * (50 + random_.Below(51)) / 100);
  backoff_ = std::clamp(2 * backoff_, kFirstBackoff, kMaxBackoff);
}

// The library's own calls stay, in case the token is put right.
void Connection::OnRefused() {
  const absl::Status refusal = std::exchange(refusal_, absl::OkStatus());
  failures_ = 0;
  reporter_.Refused(refusal);
  EndAwaitServer(refusal);
  std::vector<std::pair<uint64_t, absl::Status>> failed;
  for (const auto& [sequence, pending] : calls_) {
    if (!pending.call.done) continue;
    const bool may_have_run = pending.first_sent_at != 0 && MustRunOnce(pending.call.kind);
    failed.emplace_back(
        sequence, may_have_run
                      ? Error(absl::StatusCode::kUnknown,
                              "the write may or may not have happened: its retry was refused by ",
                              refusal.message())
                      : refusal);
  }
  for (const auto& [sequence, status] : failed) Complete(calls_.find(sequence), status);
  if (observer_ != nullptr) observer_->OnRefused(refusal);
}

void Connection::OnWelcome(const v1::Welcome& welcome) {
  reporter_.Connected(address_);
  failures_ = 0;
  refusal_ = absl::OkStatus();
  welcome_timeout_ = kFirstWelcomeTimeout;
  has_api_2_ = std::ranges::count(welcome.capabilities(), kApi2) > 0;
  reads_at_ = std::ranges::count(welcome.capabilities(), kReadsAt) > 0;
  welcomed_ = true;
  reconnect_.Stop();
  backoff_ = kFirstBackoff;
  hints_since_welcome_ = 0;
  method_numbers_.clear();
  const auto& pool = *google::protobuf::DescriptorPool::generated_pool();
  for (int i = 0; i < welcome.methods_size(); ++i) {
    method_numbers_[pool.FindMethodByName(welcome.methods(i))] = i;
  }

  const bool same_history = history_id_ == welcome.history_id();
  history_id_ = welcome.history_id();
  std::vector<uint64_t> lost;
  for (auto& [sequence, pending] : calls_) {
    pending.is_retry = pending.first_sent_at != 0;
    if (pending.is_retry && !same_history && MustRunOnce(pending.call.kind)) {
      lost.push_back(sequence);
    } else {
      Enqueue(sequence, pending);
    }
  }
  for (const uint64_t sequence : lost) {
    Complete(calls_.find(sequence),
             absl::UnknownError("the write may or may not have happened: it was sent to a store "
                                "that another has since replaced"));
  }
  flush_.FireSoon();
  EndAwaitServer(absl::OkStatus());
}

void Connection::OnFrame(v1::ServerFrame& frame) {
  if (!welcomed_ && !frame.welcome().leader_hint().empty()) {
    preferred_ = frame.welcome().leader_hint();
    if (++hints_since_welcome_ <= kMaxHints) backoff_ = absl::Milliseconds(1);
    OnClosed(Unavailable(address_, " does not lead"));
    return;
  }
  revision_ = std::max<Revision>(frame.revision(), 1);
  is_unsure_ = frame.is_unsure();
  if (!welcomed_) OnWelcome(frame.welcome());
  for (v1::Reply& reply : *frame.mutable_replies()) OnReply(reply);
  if (observer_ != nullptr) observer_->OnFrame(frame);
}

void Connection::OnWritten() {
  writing_ = false;
  flush_.FireSoon();
}

uint64_t Connection::Start(Call call) {
  const uint64_t sequence = next_sequence_++;
  const absl::Duration timeout = call.timeout;
  const absl::Duration deadline = loop_.Monotonic() + timeout;
  const auto added =
      calls_.emplace_hint(calls_.end(), sequence, Pending{std::move(call), deadline});
  const Pending& pending = added->second;
  pending_bytes_ += pending.cost();
  // The library's own calls are few, and must go on whatever the application has piled up.
  if (pending.call.done && pending_bytes_ > max_pending_bytes_) {
    Deliver({Remove(added).done,
             Exhausted("the calls that are under way would exceed max_pending_bytes, which is ",
                       max_pending_bytes_)});
    return sequence;
  }
  if (deadline < next_deadline_) {
    next_deadline_ = deadline;
    expire_.FireWithin(timeout);
  }
  if (welcomed_) Enqueue(sequence, pending);
  return sequence;
}

bool Connection::IsCalling(const google::protobuf::MethodDescriptor& method) const {
  return std::ranges::any_of(
      calls_, [&](const auto& entry) { return entry.second.call.method == &method; });
}

void Connection::CancelWatch(uint64_t sequence) {
  if (const auto call = calls_.find(sequence); call != calls_.end()) {
    const bool sent = call->second.sent;
    Remove(call);
    if (!sent) return;
  }
  if (!welcomed_) return;
  flow_.cancels.push_back(sequence);
  flush_.FireSoon();
}

void Connection::Enqueue(uint64_t sequence, const Pending& pending) {
  flow_.in_order.push_back(sequence);
  if (IsSoft(pending.call.kind) && !pending.is_large()) flow_.soft.push_back(sequence);
  flush_.FireSoon();
}

void Connection::Flush() {
  if (!welcomed_ || writing_) return;
  frame_.Clear();
  AddCalls();
  AddPiece();
  frame_.mutable_cancels()->Add(flow_.cancels.begin(), flow_.cancels.end());
  flow_.cancels.clear();
  const int64_t grant =
      kChangeWindowBytes - static_cast<int64_t>(held_change_bytes_) - flow_.credit;
  if (grant >= kChangeWindowBytes / 4) {
    frame_.set_credit(grant);
    flow_.credit += grant;
  }
  if (frame_.calls().empty() && frame_.cancels().empty() && frame_.credit() == 0) return;
  frame_.set_lowest_awaited(calls_.empty() ? next_sequence_ : calls_.begin()->first);
  writing_ = true;
  stream_->Write(frame_);
}

void Connection::AddCalls() {
  size_t bytes = 0;
  const auto send_first = [&](std::deque<uint64_t>& queue) {
    const auto call = calls_.find(queue.front());
    queue.pop_front();
    if (call == calls_.end() || call->second.sent) return;
    Pending& pending = call->second;
    if (pending.is_large()) {
      flow_.large.push_back(call->first);
    } else if (v1::Call* added = AddCall(call)) {
      added->set_request(pending.call.request);
      pending.sent = true;
      flow_.unanswered_bytes += pending.cost();
      bytes += pending.call.request.size() + kCallOverhead / 16;
    }
  };
  const auto window_is_open = [&] { return flow_.unanswered_bytes < kCallWindowBytes; };
  while (!flow_.in_order.empty() && window_is_open() && bytes < kFrameBytes &&
         frame_.calls_size() < kCallsPerFrame) {
    send_first(flow_.in_order);
  }
  if (flow_.in_order.empty()) flow_.soft.clear();
  while (!flow_.soft.empty() && !window_is_open() && bytes < 2 * kFrameBytes)
    send_first(flow_.soft);
  while (!flow_.soft.empty() && flow_.soft.front() < flow_.in_order.front()) flow_.soft.pop_front();
}

void Connection::AddPiece() {
  for (; !flow_.large.empty(); flow_.large.pop_front(), flow_.large_sent = 0) {
    const auto call = calls_.find(flow_.large.front());
    if (call == calls_.end()) continue;
    const std::string& request = call->second.call.request;
    if (flow_.large_sent >= request.size()) return;  // It awaits its reply.
    v1::Call* added = AddCall(call);
    if (added == nullptr) continue;
    added->set_total_size(request.size());
    added->set_request(request.substr(flow_.large_sent, kFrameBytes));
    flow_.large_sent += kFrameBytes;
    return;
  }
}

v1::Call* Connection::AddCall(Calls::iterator call) {
  Pending& pending = call->second;
  // A newer server may have run it before this one took over.
  const auto lacking = pending.is_retry && MustRunOnce(pending.call.kind)
                           ? absl::StatusCode::kUnknown
                           : absl::StatusCode::kUnimplemented;
  const auto number = method_numbers_.find(pending.call.method);
  if (number == method_numbers_.end()) {
    Complete(call, Error(lacking, "the server at ", address_, " does not have ",
                         pending.call.method->full_name()));
    return nullptr;
  }
  if ((pending.call.needs_api_2 && !has_api_2_) || (pending.call.at && !reads_at_)) {
    Complete(call, Error(lacking, "the server at ", address_, " is too old for a part of this ",
                         pending.call.method->full_name()));
    return nullptr;
  }
  // The server cannot run a request before it has the last piece.
  const bool is_whole =
      !pending.is_large() || flow_.large_sent + kFrameBytes >= pending.call.request.size();
  if (pending.first_sent_at == 0 && is_whole) pending.first_sent_at = revision_;
  v1::Call* added = frame_.add_calls();
  added->set_sequence(call->first);
  added->set_method(number->second);
  if (pending.call.fence) *added->mutable_fence() = *pending.call.fence;
  if (pending.call.at) *added->mutable_at() = *pending.call.at;
  if (pending.is_retry) added->set_resent_since(pending.first_sent_at);
  return added;
}

void Connection::OnReply(v1::Reply& reply) {
  std::string body = std::move(*reply.mutable_body());
  if (reply.total_size() != 0) {
    if (std::exchange(flow_.arriving_sequence, reply.sequence()) != reply.sequence()) {
      flow_.arriving.clear();
      flow_.arriving.reserve(std::min<size_t>(reply.total_size(), 2 * kMaxValueBytes));
    }
    flow_.arriving += body;
    if (flow_.arriving.size() < reply.total_size()) return;
    body = std::exchange(flow_.arriving, {});
  }
  const auto call = calls_.find(reply.sequence());
  if (call == calls_.end()) return;
  if (reply.code() == 0) {
    Complete(call, absl::OkStatus(), std::move(body));
  } else {
    Complete(call, {static_cast<absl::StatusCode>(reply.code()), body});
  }
}

Call Connection::Remove(Calls::iterator call) {
  Pending& pending = call->second;
  pending_bytes_ -= pending.cost();
  if (pending.sent) flow_.unanswered_bytes -= pending.cost();
  if (!flow_.in_order.empty() || !flow_.large.empty()) flush_.FireSoon();
  Call removed = std::move(pending.call);
  calls_.erase(call);
  return removed;
}

void Connection::Complete(Calls::iterator call, absl::Status status, std::string reply) {
  Call ended = Remove(call);
  if (ended.on_loop) ended.on_loop(status, reply);
  if (ended.done) Deliver({std::move(ended.done), std::move(status), std::move(reply)});
}

void Connection::ExpireCalls() {
  const absl::Duration now = loop_.Monotonic();
  std::vector<uint64_t> expired;
  next_deadline_ = absl::InfiniteDuration();
  for (const auto& [sequence, pending] : calls_) {
    if (pending.deadline <= now) {
      expired.push_back(sequence);
    } else {
      next_deadline_ = std::min(next_deadline_, pending.deadline);
    }
  }
  expire_.FireWithin(std::max(next_deadline_ - now, kExpiryPeriod));
  for (const uint64_t sequence : expired) {
    const auto call = calls_.find(sequence);
    if (call != calls_.end()) Complete(call, TimedOut(call->second.call.timeout));
  }
}

absl::Status Connection::TimedOut(absl::Duration timeout) const {
  return Error(absl::StatusCode::kDeadlineExceeded, "no answer in ", absl::FormatDuration(timeout),
               welcomed_ ? "" : "; ", Trouble());
}

void Connection::Deliver(Delivery::Item item) {
  deliveries_.push_back(std::move(item));
  deliver_.FireSoon();
}

void Connection::HoldChanges(size_t bytes) {
  held_change_bytes_ += bytes;
  flow_.credit -= static_cast<int64_t>(bytes);
}

void Connection::ReleaseChanges(size_t bytes) {
  held_change_bytes_ -= bytes;
  flush_.FireSoon();
}

}  // namespace gcs::client
