#pragma once

#include <google/protobuf/descriptor.h>

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "accessors/callbacks.h"
#include "base/async/event_loop.h"
#include "base/random.h"
#include "client/internal/call.h"
#include "client/internal/delivery.h"
#include "client/internal/reporter.h"
#include "client/internal/transport.h"
#include "client/options.h"

namespace gcs::client {

// Carries calls to the server in batches, finds the server again when the stream breaks, and then
// repeats the calls that were not answered. It lives on the client's loop.
class Connection final : private Transport::Listener {
 public:
  // Follows the life of the streams, for the sake of subscriptions.
  class Observer {
   public:
    virtual ~Observer() = default;
    // After the frame's replies are handled.
    virtual void OnFrame(v1::ServerFrame& frame) = 0;
    virtual void OnDisconnected() = 0;
    // After each attempt that the servers refuse.
    virtual void OnRefused(const absl::Status& why) = 0;
    virtual bool HasSubscriptions() const = 0;
  };

  Connection(EventLoop& loop, Transport& transport, Random random, const ClientOptions& options,
             Delivery& delivery, Reporter& reporter);
  // Cancels every call.
  ~Connection() override;

  void set_observer(Observer* observer) { observer_ = observer; }

  // Returns the call's sequence number. No completion runs before it returns.
  uint64_t Start(Call call);
  // Forgets a Watch call without completing it, and has the server end its subscription.
  void CancelWatch(uint64_t sequence);

  // Whether a call of this method is under way. It looks at every call.
  bool IsCalling(const google::protobuf::MethodDescriptor& method) const;

  // Runs `done` when a server has answered, or with the reason why none has within `timeout`.
  void AwaitServer(absl::Duration timeout, Completion done);

  // Queues something for the executor, in order with the completions.
  void Deliver(Delivery::Item item);

  // The server sends changes only while the application holds few that it has not yet handled.
  void HoldChanges(size_t bytes);
  void ReleaseChanges(size_t bytes);

  Reporter& reporter() { return reporter_; }
  // As in v1::ServerFrame, for the frame whose replies are being handled.
  bool is_unsure() const { return is_unsure_; }
  uint64_t history_id() const { return history_id_; }
  // DEADLINE_EXCEEDED, with the reason if that is the lack of a server.
  absl::Status TimedOut(absl::Duration timeout) const;

 private:
  struct Pending {
    size_t cost() const;
    bool is_large() const { return call.request.size() > kLargeBytes; }

    Call call;
    absl::Duration deadline;
    // The server's revision as known when this was first sent. Zero if it never was.
    Revision first_sent_at = 0;
    // These concern the current stream.
    bool is_retry = false;
    bool sent = false;
  };
  using Calls = std::map<uint64_t, Pending>;

  // Why there is no stream. Empty if there is one.
  std::string Trouble() const;
  void Connect();
  const std::string& NextAddress();
  void OnWelcomeOverdue();
  void OnRefused();
  void OnWelcome(const v1::Welcome& welcome);
  void OnFrame(v1::ServerFrame& frame) override;
  void OnWritten() override;
  bool IsIdle() const override { return calls_.empty() && !observer_->HasSubscriptions(); }
  void OnClosed(const absl::Status& status) override;

  void Enqueue(uint64_t sequence, const Pending& pending);
  void Flush();
  void AddCalls();
  void AddPiece();
  // Null, with the call completed, if the server lacks the method.
  v1::Call* AddCall(Calls::iterator call);

  void OnReply(v1::Reply& reply);
  Call Remove(Calls::iterator call);
  void Complete(Calls::iterator call, absl::Status status, std::string reply = {});
  void ExpireCalls();
  void EndAwaitServer(const absl::Status& status);

  EventLoop& loop_;
  Transport& transport_;
  Random random_;
  Delivery& delivery_;
  Reporter& reporter_;
  Observer* observer_ = nullptr;
  const std::vector<std::string> addresses_;
  const size_t max_pending_bytes_;
  v1::Hello hello_;

  std::unique_ptr<Transport::Stream> stream_;
  bool welcomed_ = false;
  bool writing_ = false;
  size_t attempts_ = 0;
  std::string address_;
  const bool finds_leader_;
  // Where to go next, in place of the next address: to a hinted leader, or back after a break.
  std::string preferred_;
  int hints_since_welcome_ = 0;
  absl::Status trouble_;
  // Since the last welcome: the attempts that have failed, and the last refusal among them.
  size_t failures_ = 0;
  absl::Status refusal_;
  absl::Duration welcome_timeout_;
  absl::Duration backoff_;
  Timer reconnect_;  // Or, while there is a stream, the end of our patience for its welcome.
  Completion on_server_;
  Timer server_timeout_;

  uint64_t history_id_ = 0;
  Revision revision_ = 0;
  bool has_api_2_ = false;
  bool reads_at_ = false;
  bool is_unsure_ = false;
  absl::flat_hash_map<const google::protobuf::MethodDescriptor*, uint32_t> method_numbers_;

  Calls calls_;
  uint64_t next_sequence_ = 1;
  size_t pending_bytes_ = 0;
  absl::Duration next_deadline_ = absl::InfiniteDuration();
  Timer expire_;

  // The state of the current stream. The queues may name calls that have ended.
  struct Flow {
    std::deque<uint64_t> in_order;
    std::deque<uint64_t> soft;   // Also in `in_order`. These go even when the window is full.
    std::deque<uint64_t> large;  // Taken from `in_order`. The first is the one under way.
    size_t large_sent = 0;
    std::vector<uint64_t> cancels;
    size_t unanswered_bytes = 0;
    int64_t credit = 0;  // What the server has left.
    uint64_t arriving_sequence = 0;
    std::string arriving;
  } flow_;
  size_t held_change_bytes_ = 0;
  v1::ClientFrame frame_;  // Reused, to save allocations.
  Timer flush_;

  std::vector<Delivery::Item> deliveries_;
  Timer deliver_;
};

// The addresses in ClientOptions::address.
std::vector<std::string> SplitAddresses(absl::string_view list);

}  // namespace gcs::client
