#pragma once

#include <array>

#include "base/async/sliced_task.h"
#include "server/ray/raylet/sync_log.h"
#include "server/transport/server_call.h"

namespace gcs::ray {

// Writes each raylet's latest messages to all the others. That is work for each pair of them, so it
// goes round the streams no faster than a share of the CPU allows, and each write carries all that
// has collected. Urgent messages have a lane of their own, whose rounds are short and do not wait
// for the routine ones. It belongs to the loop.
//
// Invariants: a stream gets a subject's messages in their order, in the end gets the last one, and
// never gets what its node has made or told.
class SyncRelay {
 public:
  struct Options {
    // Otherwise each write is one message.
    bool is_batched;
    // A batch takes no more once it has this size.
    size_t batch_bytes;
    // The lanes take their shares of each.
    size_t threads;
  };

  // A stream, to which the relay writes for as long as this exists.
  class Receiver {
   public:
    // It has a write under way: that of its metadata.
    Receiver(SyncRelay& relay, rpc::ServerCall& call, std::string node_id);
    Receiver(const Receiver&) = delete;
    Receiver& operator=(const Receiver&) = delete;
    ~Receiver();

    void OnWritten();

   private:
    friend class SyncRelay;
    using List = std::list<Receiver*>;

    struct Place {
      uint64_t position = 0;
      // In one of the lane's lists.
      List::iterator entry{};
      List* list = nullptr;
    };

    void MoveTo(Place& place, List& list);

    SyncRelay& relay_;
    rpc::ServerCall& call_;
    const std::string node_id_;
    bool is_writing_ = true;
    std::array<Place, 2> places_;
  };

  SyncRelay(EventLoop& loop, const Options& options);

  void Put(SyncLog::Message message, bool is_urgent);
  void Erase(const SyncLog::Subject& subject);

 private:
  static constexpr size_t kUrgent = 0;
  static constexpr size_t kRoutine = 1;

  struct Lane {
    Lane(SyncRelay& relay, size_t index);

    const size_t index;
    SyncLog log;
    // The streams that wait for their turn, that have had it, and that were writing when it came.
    Receiver::List due;
    Receiver::List served;
    Receiver::List passed_over;

    const std::shared_ptr<rpc::WriteMeter> meter = std::make_shared<rpc::WriteMeter>();
    // From then on its past work is within its share.
    absl::Duration rested_at = -absl::InfiniteDuration();
    absl::Duration next_round_at = -absl::InfiniteDuration();
    // Since it last began to publish.
    absl::Duration cost_of_log;
    absl::Duration cost_of_writes;
    SlicedTask task;
  };

  bool Run(Lane& lane, TimeSlice& slice);
  // For work that so many threads share.
  void Charge(Lane& lane, absl::Duration cost, size_t threads, absl::Duration& account) const;
  void BeginRound(Lane& lane);
  void Serve(Lane& lane, Receiver& receiver);

  EventLoop& loop_;
  const Options options_;
  size_t receivers_ = 0;
  std::array<Lane, 2> lanes_;
};

}  // namespace gcs::ray
