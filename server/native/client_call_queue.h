#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/engine/upload.h"
#include "server/native/access.h"
#include "server/native/dispatcher.h"

namespace gcs::rpc {

// One client's calls of gcs.v1, from their arrival to their replies. It gives the RuleRunner one at
// a time, answers a retry from its receipt, and holds each reply until what it shows is durable. It
// belongs to the loop.
//
// Calls take effect in the order given, with three exceptions. A soft call overtakes those that are
// waiting. A large request falls behind while it is parsed and its values are staged. And so does a
// call that its rule has parked.
class ClientCallQueue {
 public:
  struct Reply {
    uint64_t sequence;
    control::Outcome outcome;
    // Null for a call of no known method.
    control::CallTally* tally = nullptr;
    absl::Duration arrival{};
  };

  // Neither method may destroy the ClientCallQueue.
  class Listener {
   public:
    virtual ~Listener() = default;
    // There is something to take.
    virtual void OnReply() = 0;
    // A Watch call has succeeded. Its empty reply follows at once.
    virtual void OnFeed(uint64_t sequence, std::unique_ptr<state::Feed> feed) = 0;
  };

  // A call as it comes in. The first three are as in v1::Call.
  struct Request {
    uint64_t sequence;
    Revision resent_since;
    std::string bytes;
    std::shared_ptr<const v1::Fence> fence{};
    // For callers that number their calls by hand: a retry must then be the same request.
    bool is_compared = false;
    std::shared_ptr<const v1::Instant> at{};
  };

  // With an empty `client_id`, a retry counts as a new call.
  ClientCallQueue(Dispatcher& dispatcher, std::string client_id, Caller caller, Listener& listener);
  ~ClientCallQueue();

  // Queues a call.
  void Submit(Method& method, Request request, control::RuleRunner::Charge charge);
  // Answers a call without running it.
  void Refuse(uint64_t sequence, const absl::Status& status);
  // Drops a Watch call that has not run yet.
  void Withdraw(uint64_t sequence);
  void Acknowledge(uint64_t lowest_awaited) {
    lowest_awaited_ = std::max(lowest_awaited_, lowest_awaited);
  }

  // Runs the queued calls. Those that have to wait are taken up again without another call.
  void Run();

  // Replies of up to kLargeBytes, and the others. No more calls run while too many are untaken.
  std::optional<Reply> TakeReply() { return Take(small_); }
  std::optional<Reply> TakeLargeReply() { return Take(large_); }

  // Whether it holds so much that the client should be made to wait before it sends more.
  bool saturated() const;

 private:
  struct LargeRequest {
    absl::Status parsed;
    std::shared_ptr<google::protobuf::Message> message;
    std::unique_ptr<control::Upload> upload;  // Points into the message.
    uint64_t digest = 0;
  };

  struct Call {
    Method* method;
    uint64_t sequence;
    Revision resent_since;
    absl::Duration arrival;
    std::string request{};
    std::unique_ptr<LargeRequest> large{};  // Replaces `request` if that was large.
    size_t cost = 0;
    control::RuleRunner::Charge charge{};
    std::shared_ptr<const v1::Fence> fence{};
    bool is_compared = false;
    uint64_t digest = 0;
    std::optional<absl::Duration> parked_at{};
    std::shared_ptr<const v1::Instant> at{};
  };

  struct Parked {
    Call call;
    Handle alarm{};
    std::optional<Timer> patience{};
  };

  struct Outbox {
    std::deque<Reply> ready;
    size_t bytes = 0;  // Also counts those that are held or being assembled.
  };

  // These return false if the call has to wait.
  bool TryCall(Call& call);
  bool Execute(Call& call, const google::protobuf::Message& request);
  absl::Status RunRule(control::Context& context, const Call& call,
                       const google::protobuf::Message& request,
                       std::unique_ptr<state::Feed>& feed);
  void AskHistory(const Call& call, const google::protobuf::Message& request);
  absl::Status NoteIfRefused(const Call& call, absl::Status status);
  bool HasRoomForReply(v1::MethodKind kind) const;

  void WarmNextCalls();
  void RunSoftCalls();
  void RetryLater();
  void CloseGroup();
  void Release(Call& call);

  void ParseInBackground(Call call);
  void Stage(Call& call, std::vector<control::StagedValue> values);
  void Requeue(uint64_t sequence);
  void Park(const Call& call, const control::Leftovers& leftovers);
  void AssembleInBackground(Call& call, control::Attempt attempt);

  control::CallId IdOf(const Call& call) const;
  control::Leftovers::Answer AnswerFor(const Call& call);
  void Finish(const Call& call, control::Outcome outcome);
  void Refuse(const Call& call, const absl::Status& status);
  void Answer(const Call& call, control::Outcome outcome);
  void Answer(Reply reply);
  void AwaitDurable(Revision revision);
  void ReleaseHeld();
  Outbox& OutboxFor(const Reply& reply);
  std::optional<Reply> Take(Outbox& outbox);

  Dispatcher& dispatcher_;
  const control::Environment& env_;
  const std::string client_id_;
  const Caller caller_;
  std::shared_ptr<const state::Writer> writer_;  // Made for the first write.
  Listener& listener_;
  uint64_t lowest_awaited_ = 0;

  std::optional<absl::Duration> arrival_;  // Of the calls that were submitted since the last Run.
  std::deque<Call> queue_;
  std::map<uint64_t, Call> set_aside_;  // Large calls that are being parsed or staged.
  std::map<uint64_t, Parked> parked_;
  size_t queued_bytes_ = 0;
  size_t queued_soft_calls_ = 0;
  size_t large_calls_ = 0;
  std::optional<state::Database::Group> group_;
  bool awaits_commit_ = false;
  Timer run_;

  std::vector<Reply> held_;
  Revision awaited_ = 0;  // The lowest revision that a held reply depends on.
  Outbox small_;
  Outbox large_;
  WeakCallbackGuard guard_;
};

}  // namespace gcs::rpc
