#include "client/internal/watches.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <tuple>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"

namespace gcs::client {
namespace {

constexpr absl::Duration kReopenDelay = absl::Seconds(1);

// A record's encoded field 1, which comes first. It is itself a record with nothing but the id.
absl::string_view IdField(const std::string& record) {
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(record.data()),
                                               static_cast<int>(record.size()));
  uint32_t size = 0;
  std::ignore = input.ReadTag();
  std::ignore = input.ReadVarint32(&size);
  return absl::string_view(record).substr(0, size_t{size} + input.CurrentPosition());
}

}  // namespace

struct Watches::State {
  uint64_t id;
  std::shared_ptr<Watch> watch;
  Work on_end;
  // The deadline for setting up, and later the delay before another try.
  std::optional<Timer> timer{};
  bool established = false;

  uint64_t sequence = 0;  // Of its Watch call. Zero if it has none.
  // The frame that brought SYNCED, if that was on this stream and no gap has come since.
  uint64_t synced_frame = 0;
  // Absent during a snapshot, which cannot be resumed.
  std::optional<v1::Cursor> cursor{};

  // The application has been told of an error, and nothing has come since.
  bool is_interrupted = false;
  bool in_gap = false;
  // The ids of the records that the application has. During a gap, those that have not been
  // restated yet are in the second.
  absl::flat_hash_set<std::string> known{};
  absl::flat_hash_set<std::string> doubtful{};

  void BeginGap(Changes& changes, Change<std::string> gap) {
    changes.push_back(std::move(gap));
    in_gap = true;
    doubtful.merge(known);
    known.clear();
  }
};

Watches::Watches(EventLoop& loop, Connection& connection, std::function<void(size_t)> release)
    : loop_(loop), connection_(connection), release_(std::move(release)) {
  connection_.set_observer(this);
}

Watches::~Watches() {
  connection_.set_observer(nullptr);
  while (!states_.empty()) Cancel(states_.begin()->first);
}

void Watches::Add(uint64_t id, std::shared_ptr<Watch> watch, Work on_end) {
  State& state = *(states_[id] = std::make_unique<State>(id, std::move(watch), std::move(on_end)));
  state.cursor = state.watch->options.resume_from;
  state.timer.emplace(loop_, [this, &state] {
    if (state.established) {
      Open(state);
    } else {
      End(state, connection_.TimedOut(state.watch->timeout));
    }
  });
  state.timer->FireWithin(state.watch->timeout);
  Open(state);
}

void Watches::Cancel(uint64_t id) {
  const auto found = states_.find(id);
  if (found != states_.end()) {
    End(*found->second, absl::CancelledError("the subscription was cancelled"));
  }
}

void Watches::Open(State& state) {
  state.sequence = connection_.Start(
      {.method = state.watch->method,
       .kind = v1::METHOD_KIND_WATCH,
       .request = state.watch->encode_request(state.cursor),
       .on_loop = [this, &state](const absl::Status& status, const std::string& /*reply*/) {
         OnOpened(state, status);
       }});
}

void Watches::OnOpened(State& state, const absl::Status& status) {
  if (status.ok()) {
    by_sequence_[state.sequence] = &state;
    state.is_interrupted = false;
    return;
  }
  state.sequence = 0;
  if (!state.established) {
    End(state, status);
    return;
  }
  // The server once took this very request, so it may again.
  Interrupt(state, status);
  state.timer->FireWithin(kReopenDelay);
}

void Watches::Interrupt(State& state, const absl::Status& why) {
  if (std::exchange(state.is_interrupted, true)) return;
  connection_.reporter().Log(absl::StrCat("a subscription to ",
                                          state.watch->method->service()->name(),
                                          " is interrupted: ", why.message()));
  Changes changes;
  state.BeginGap(changes, {ChangeType::kGap});
  state.cursor.reset();
  Deliver(state, std::move(changes), 0);
  if (!state.watch->options.on_error) return;
  connection_.Deliver(
      {[watch = state.watch](const absl::Status& error, const std::string& /*reply*/) {
         watch->gate.Pass([&] { watch->options.on_error(error); });
       },
       why});
}

void Watches::OnRefused(const absl::Status& why) {
  for (auto next = states_.begin(); next != states_.end();) {
    State& state = *(next++)->second;
    if (!state.established) {
      End(state, why);
    } else if (!state.is_interrupted) {
      // Its waiting call has a cursor, and a gap calls for a snapshot.
      if (state.sequence != 0) connection_.CancelWatch(state.sequence);
      state.timer->Stop();
      Interrupt(state, why);
      Open(state);
    }
  }
}

void Watches::End(State& state, const absl::Status& status) {
  if (state.sequence != 0) {
    connection_.CancelWatch(state.sequence);
    by_sequence_.erase(state.sequence);
  }
  if (!state.established) RunDone(state, status);
  // The application's callbacks are destroyed where they run, since that may do anything.
  connection_.Deliver({[watch = std::move(state.watch), on_end = std::move(state.on_end)](
                           const absl::Status&, const std::string&) mutable { on_end(); }});
  states_.erase(state.id);
}

void Watches::RunDone(State& state, const absl::Status& status) {
  connection_.Deliver(
      {[watch = state.watch](const absl::Status& result, const std::string& /*reply*/) {
         const StatusCallback done = std::exchange(watch->done, nullptr);
         const bool cancelled = !watch->gate.Pass([] {});
         if (done)
           done(cancelled ? absl::CancelledError("the subscription was cancelled") : result);
       },
       status});
}

void Watches::OnFrame(v1::ServerFrame& frame) {
  ++frames_;
  for (const v1::Notification& notification : frame.notifications()) OnNotification(notification);
  if (frame.caught_up()) {
    caught_up_frame_ = frames_;
    caught_up_revision_ = frame.revision();
  }
}

void Watches::OnDisconnected() {
  for (auto& [id, owned] : states_) {
    State& state = *owned;
    if (!by_sequence_.contains(state.sequence)) continue;  // Its call is still to be answered.
    const uint64_t synced_frame = std::exchange(state.synced_frame, 0);
    if (synced_frame != 0 && synced_frame <= caught_up_frame_ && state.cursor &&
        state.cursor->history_id() == connection_.history_id() &&
        state.cursor->revision() <= caught_up_revision_) {
      state.cursor->set_revision(caught_up_revision_ + 1);
      state.cursor->set_index(0);
    }
    // A snapshot broke off, or messages have been passing since a start that we never learned.
    if (!state.cursor && (!state.known.empty() || !state.watch->has_records)) {
      Changes changes;
      state.BeginGap(changes, {ChangeType::kGap});
      Deliver(state, std::move(changes), 0);
    }
    Open(state);
  }
  by_sequence_.clear();
}

void Watches::OnNotification(const v1::Notification& notification) {
  size_t bytes = 0;
  for (const std::string& encoded : notification.changes()) bytes += encoded.size();
  connection_.HoldChanges(bytes);
  const auto found = by_sequence_.find(notification.sequence());
  if (found == by_sequence_.end()) {
    connection_.ReleaseChanges(bytes);
    return;
  }
  State& state = *found->second;
  Changes changes;
  changes.reserve(notification.changes_size());
  for (const std::string& encoded : notification.changes()) {
    if (!change_.ParseFromString(encoded)) {
      changes.push_back({ChangeType::kGap});
    } else if (Translate(state, change_, changes)) {
      Deliver(state, std::exchange(changes, {}), 0);
      state.timer->Stop();
      RunDone(state, absl::OkStatus());
    }
  }
  Deliver(state, std::move(changes), bytes);
}

bool Watches::Translate(State& state, v1::AnyChange& change, Changes& changes) const {
  const v1::ChangeInfo& info = change.info();
  if (info.has_cursor()) {
    state.cursor = info.cursor();
  } else {
    state.cursor.reset();
  }
  switch (info.type()) {
    case v1::CHANGE_TYPE_PUT:
    case v1::CHANGE_TYPE_DELETE: {
      const bool is_put = info.type() == v1::CHANGE_TYPE_PUT;
      if (state.watch->has_records) {
        const absl::string_view id = IdField(change.record());
        if (is_put) state.known.emplace(id);
        (is_put ? state.doubtful : state.known).erase(id);
      }
      changes.push_back({is_put ? ChangeType::kPut : ChangeType::kDelete,
                         std::move(*change.mutable_record()), info.revision(), state.cursor});
      return false;
    }
    case v1::CHANGE_TYPE_GAP:
      state.synced_frame = 0;
      state.BeginGap(changes, {ChangeType::kGap, "", 0, state.cursor, info.missed()});
      return false;
    case v1::CHANGE_TYPE_SYNCED:
      state.synced_frame = frames_;
      if (std::exchange(state.in_gap, false)) {
        std::vector<std::string> gone(state.doubtful.begin(), state.doubtful.end());
        state.doubtful = {};
        std::ranges::sort(gone);
        for (std::string& id : gone) changes.push_back({ChangeType::kDelete, std::move(id)});
        changes.push_back({ChangeType::kSynced, "", 0, state.cursor});
      } else if (!state.established && state.watch->options.mark_first_sync) {
        changes.push_back({ChangeType::kSynced, "", 0, state.cursor});
      }
      return !std::exchange(state.established, true);
    default:
      return false;
  }
}

void Watches::Deliver(const State& state, Changes changes, size_t bytes) {
  connection_.Deliver({[watch = state.watch, changes = std::move(changes), bytes,
                        release = release_](const absl::Status&, const std::string&) {
    for (const Change<std::string>& change : changes) {
      if (!watch->gate.Pass([&] { watch->on_change(change); })) break;
    }
    if (bytes > 0) release(bytes);
  }});
}

}  // namespace gcs::client
