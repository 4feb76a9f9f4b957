#include "server/ray/raylet/sync_relay.h"

namespace gcs::ray {
namespace {

struct Pace {
  // Of a thread.
  double share;
  // A write costs far more than a message, so however much CPU is left, news collects between two
  // rounds for a time that grows with the streams.
  absl::Duration pause_per_stream;
  absl::Duration longest_pause;
};
// Of the urgent lane and of the routine one.
constexpr std::array<Pace, 2> kPaces{{{0.2, absl::Microseconds(100), absl::Milliseconds(200)},
                                      {0.3, absl::Microseconds(500), absl::Milliseconds(500)}}};

// So much of its past rest counts for a lane.
constexpr absl::Duration kMostCredit = absl::Milliseconds(20);
// More writes would keep other calls' answers waiting.
constexpr size_t kMostQueuedOnAThread = 16;
constexpr absl::Duration kAwaitThreads = absl::Milliseconds(1);
// A long round publishes again on its way, so that the last streams do not get old news. But only
// after it has written for so many times as long as publishing takes.
constexpr int kWritesPerPublishing = 4;

}  // namespace

SyncRelay::Receiver::Receiver(SyncRelay& relay, rpc::ServerCall& call, std::string node_id)
    : relay_(relay), call_(call), node_id_(std::move(node_id)) {
  ++relay.receivers_;
  for (Lane& lane : relay.lanes_) {
    places_[lane.index] = {0, lane.passed_over.insert(lane.passed_over.end(), this),
                           &lane.passed_over};
  }
}

SyncRelay::Receiver::~Receiver() {
  --relay_.receivers_;
  for (Place& place : places_) place.list->erase(place.entry);
}

void SyncRelay::Receiver::MoveTo(Place& place, List& list) {
  list.splice(list.end(), *std::exchange(place.list, &list), place.entry);
}

void SyncRelay::Receiver::OnWritten() {
  is_writing_ = false;
  for (Lane& lane : relay_.lanes_) {
    if (places_[lane.index].list != &lane.passed_over) continue;
    MoveTo(places_[lane.index], lane.due);
    lane.task.Wake();
  }
}

SyncRelay::Lane::Lane(SyncRelay& relay, size_t index)
    : index(index),
      log(relay.options_.is_batched),
      task(relay.loop_, "relaying the raylets' views",
           [&relay, this](TimeSlice& slice) { return relay.Run(*this, slice); }) {}

SyncRelay::SyncRelay(EventLoop& loop, const Options& options)
    : loop_(loop), options_(options), lanes_{{{*this, kUrgent}, {*this, kRoutine}}} {}

void SyncRelay::Put(SyncLog::Message message, bool is_urgent) {
  // The routine lane only ever has what is newer than the urgent one's.
  if (is_urgent) lanes_[kRoutine].log.Erase(message.subject);
  Lane& lane =
      lanes_[is_urgent || lanes_[kUrgent].log.IsPending(message.subject) ? kUrgent : kRoutine];
  if (!lane.log.has_pending()) lane.task.Wake();
  lane.log.Put(std::move(message));
}

void SyncRelay::Erase(const SyncLog::Subject& subject) {
  for (Lane& lane : lanes_) lane.log.Erase(subject);
}

bool SyncRelay::Run(Lane& lane, TimeSlice& slice) {
  const auto rest = [&](absl::Duration delay) {
    lane.task.Wake(delay);
    return true;
  };
  while (slice.TakeStep()) {
    Charge(lane, absl::Nanoseconds(lane.meter->nanoseconds.exchange(0)), options_.threads,
           lane.cost_of_writes);
    const absl::Duration now = loop_.Monotonic();
    if (now < lane.rested_at) return rest(lane.rested_at - now);
    if (lane.log.has_steps()) {
      lane.log.Step();
      Charge(lane, loop_.Monotonic() - now, /*threads=*/1, lane.cost_of_log);
    } else if (lane.log.has_pending() && now >= lane.next_round_at &&
               (lane.due.empty() ||
                lane.cost_of_writes >= kWritesPerPublishing * lane.cost_of_log)) {
      BeginRound(lane);
    } else if (lane.due.empty()) {
      return !lane.log.has_pending() || rest(lane.next_round_at - now);
    } else if (std::cmp_greater_equal(lane.meter->queued.load(),
                                      kMostQueuedOnAThread * options_.threads)) {
      return rest(kAwaitThreads);
    } else {
      Serve(lane, *lane.due.front());
    }
  }
  return false;
}

void SyncRelay::Charge(Lane& lane, absl::Duration cost, size_t threads,
                       absl::Duration& account) const {
  if (cost == absl::ZeroDuration()) return;
  account += cost;
  const double share = kPaces[lane.index].share * static_cast<double>(threads);
  lane.rested_at = std::max(lane.rested_at, loop_.Monotonic() - kMostCredit) + cost / share;
}

void SyncRelay::BeginRound(Lane& lane) {
  lane.log.BeginPublishing();
  lane.cost_of_log = lane.cost_of_writes = absl::ZeroDuration();
  const Pace& pace = kPaces[lane.index];
  lane.next_round_at =
      loop_.Monotonic() + std::min(receivers_ * pace.pause_per_stream, pace.longest_pause);
  for (Receiver* receiver : lane.served) receiver->places_[lane.index].list = &lane.due;
  lane.due.splice(lane.due.end(), lane.served);
}

void SyncRelay::Serve(Lane& lane, Receiver& receiver) {
  Receiver::Place& place = receiver.places_[lane.index];
  if (receiver.is_writing_) return receiver.MoveTo(place, lane.passed_over);
  const absl::Duration start = loop_.Monotonic();
  rpc::MessageJoiner batch;
  // What is urgent goes along with the routine, and before it.
  for (size_t index = kUrgent; index <= lane.index; ++index) {
    lanes_[index].log.Read(receiver.node_id_, receiver.places_[index].position,
                           options_.is_batched ? options_.batch_bytes : 1, batch);
  }
  receiver.MoveTo(place, lane.log.HasNewsAfter(place.position) ? lane.passed_over : lane.served);
  if (batch.plain_size() == 0) return;
  receiver.is_writing_ = true;
  const grpc::ByteBuffer message = batch.Join();
  Charge(lane, loop_.Monotonic() - start, /*threads=*/1, lane.cost_of_writes);
  receiver.call_.WriteInBulk(message, batch.is_deflated(), lane.meter);
}

}  // namespace gcs::ray
