#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "gcs/v1/session.pb.h"
#include "server/native/client_call_queue.h"
#include "server/native/subscription.h"

namespace gcs::rpc {

// The server's end of one SessionService.Connect stream, on which a client sends its calls in
// batches, since a gRPC call costs far more than a rule. It carries large messages in pieces, sends
// changes as far as the client's credit allows, and stops reading while too much is waiting. A
// client has one session at a time. It belongs to the loop.
class Session final : private ClientCallQueue::Listener {
 public:
  // The stream. None of its methods calls the session back before it returns.
  class Link {
   public:
    virtual ~Link() = default;
    // Asks for one call of OnFrame.
    virtual void Read() = 0;
    // OnWritten follows when it will take the next.
    virtual void Write(const v1::ServerFrame& frame) = 0;
    virtual void Close(const absl::Status& status) = 0;
  };

  Session(Dispatcher& dispatcher, Link& link, const Caller& caller = {});
  ~Session() override;

  // It may move from the frame.
  void OnFrame(v1::ClientFrame& frame);
  void OnWritten();

 private:
  // A large request that is arriving, or a large reply that is leaving.
  struct Pieces {
    uint64_t sequence;
    std::string bytes{};
    size_t sent = 0;
    // Of a request, once the budget has room for all of it. No more is read until then.
    std::optional<control::RuleRunner::Charge> charge{};
    size_t total_size = 0;
  };

  absl::Status Greet(const v1::Hello& hello);
  absl::Status Accept(v1::Call& call);
  void Close(const absl::Status& status);
  bool HasRoomForArriving();
  void ReadIfRoom();
  void OnReportDue();

  void OnReply() override { flush_.FireSoon(); }
  void OnFeed(uint64_t sequence, std::unique_ptr<state::Feed> feed) override;

  void Flush();
  void AddReplies();
  void AddPiece();
  void AddNotifications();

  Dispatcher& dispatcher_;
  const control::Environment& env_;
  Link& link_;
  const Caller caller_;
  std::string client_id_;
  std::string client_name_;
  bool closed_ = false;
  bool reading_ = false;
  bool writing_ = false;
  std::optional<ClientCallQueue> calls_;  // Exists between the hello and the close.
  std::optional<Pieces> arriving_;
  std::optional<Pieces> leaving_;

  std::map<uint64_t, Subscription> subscriptions_;
  std::deque<uint64_t> awake_;
  int64_t credit_ = 0;

  bool is_paced_ = false;  // Whether the FanoutBatcher is going to have it flush.

  v1::ServerFrame& frame_ = dispatcher_.frame();
  Revision reported_ = 0;
  bool report_due_ = false;
  int quiet_periods_ = 0;      // Since the last frame.
  bool lacked_lease_ = false;  // At the last report.
  Timer flush_;
  Timer report_;
  Timer read_;
  WeakCallbackGuard guard_;
};

}  // namespace gcs::rpc
