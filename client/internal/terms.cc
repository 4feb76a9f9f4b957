#include "client/internal/terms.h"

#include "client/internal/engine.h"
#include "client/internal/fork.h"

namespace gcs::client {
namespace {

constexpr int kRenewalsPerTerm = 4;
// The rest is for the holder to stop in, and for clocks that run at different rates.
constexpr double kTrustedShare = 0.9;

}  // namespace

// The application's end of a term.
class Terms::Source final : public Term::Source,
                            public std::enable_shared_from_this<Terms::Source> {
 public:
  Source(Engine& engine, absl::Duration held_until, std::optional<Term> within)
      : engine_(engine.weak_from_this()),
        clock_(engine.clock()),
        within_(std::move(within)),
        held_until_(held_until) {}

  TermState state() const override {
    if (IsForked()) return TermState::kEnded;
    const TermState outer = within_ ? within_->state() : TermState::kHeld;
    const Lock lock(mutex_);
    return std::max(
        {outer, announced_, (*clock_)() < held_until_ ? TermState::kHeld : TermState::kLapsed});
  }

  // It is added on the loop, so that it hears of each change once and in order.
  Subscription OnChange(TermCallback on_change) override {
    const std::shared_ptr<Engine> engine = IsForked() ? nullptr : engine_.lock();
    if (engine == nullptr) return {};
    const auto listener = std::make_shared<Listener>(std::move(on_change), engine->NewGate());
    engine->RunOnLoop([self = shared_from_this(), listener, &engine = *engine] {
      std::erase_if(self->listeners_, [](const auto& one) { return !one->gate->is_open(); });
      const TermState state = self->announced();
      if (state != TermState::kEnded) self->listeners_.push_back(listener);
      if (state != TermState::kHeld) self->Tell(engine.connection(), listener, state);
    });
    return Subscription([gate = listener->gate] { gate->Close(); });
  }

  // The rest is for the loop.
  TermState announced() const {
    const Lock lock(mutex_);
    return announced_;
  }

  void HoldUntil(absl::Duration time) {
    const Lock lock(mutex_);
    held_until_ = time;
  }

  void Announce(Connection& connection, TermState state, absl::Status why) {
    {
      const Lock lock(mutex_);
      announced_ = state;
    }
    why_ = std::move(why);
    for (const auto& listener : listeners_) Tell(connection, listener, state);
    if (state == TermState::kEnded) listeners_.clear();
  }

 private:
  struct Listener {
    TermCallback on_change;
    std::shared_ptr<Gate> gate;
  };

  void Tell(Connection& connection, std::shared_ptr<Listener> listener, TermState state) const {
    connection.Deliver({[listener = std::move(listener), state](const absl::Status& why,
                                                                const std::string& /*reply*/) {
                          listener->gate->Pass([&] { listener->on_change(state, why); });
                        },
                        why_});
  }

  const std::weak_ptr<Engine> engine_;
  const std::shared_ptr<const Engine::Clock> clock_;
  const std::optional<Term> within_;
  mutable Mutex mutex_;
  absl::Duration held_until_ ABSL_GUARDED_BY(mutex_);
  TermState announced_ ABSL_GUARDED_BY(mutex_) = TermState::kHeld;
  absl::Status why_;
  std::vector<std::shared_ptr<Listener>> listeners_;
};

struct Terms::Entry : Renewal {
  absl::Duration held_until() const { return start + kTrustedShare * length; }

  std::weak_ptr<Source> source{};
  // Infinite while a renewal is under way.
  absl::Duration renew_at = start + length / kRenewalsPerTerm;
  std::optional<Timer> timer{};
  WeakCallbackGuard guard{};
};

Terms::Terms(EventLoop& loop, Engine& engine) : loop_(loop), engine_(engine) {}

Terms::~Terms() = default;

void Terms::EndAll() {
  while (!entries_.empty()) End(entries_.begin(), absl::CancelledError("the client was destroyed"));
}

Term Terms::Start(Renewal renewal) {
  std::string subject = std::move(renewal.subject);
  const auto at = entries_.emplace(std::move(subject), std::make_unique<Entry>(std::move(renewal)));
  Entry& entry = *at->second;
  const auto source = std::make_shared<Source>(engine_, entry.held_until(), entry.within);
  entry.source = source;
  entry.timer.emplace(loop_, [this, at] { Advance(at); })
      .FireWithin(entry.renew_at - loop_.Monotonic());
  return Term(source);
}

void Terms::Advance(Entries::iterator at) {
  Entry& entry = *at->second;
  const std::shared_ptr<Source> source = entry.source.lock();
  if (source == nullptr) return End(at, absl::OkStatus());
  const TermState outer = entry.within ? entry.within->state() : TermState::kHeld;
  if (outer == TermState::kEnded) return End(at, FailedPrecondition("its node is dead"));
  Connection& connection = engine_.connection();
  const absl::Duration now = loop_.Monotonic();
  const bool is_held = now < entry.held_until() && outer == TermState::kHeld;
  if (is_held != (source->announced() == TermState::kHeld)) {
    const std::string news =
        absl::StrCat("the term of ", at->first,
                     is_held ? " is held again" : " has lapsed: no renewal was confirmed in time");
    connection.reporter().Log(news);
    Announce(entry, *source, is_held ? TermState::kHeld : TermState::kLapsed,
             is_held ? absl::OkStatus() : Unavailable(news));
  }
  if (now >= entry.renew_at) {
    entry.renew_at = absl::InfiniteDuration();
    // It has no deadline: the connection repeats it until some server answers.
    connection.Start({.method = entry.call.method,
                      .kind = entry.call.kind,
                      .request = entry.call.request,
                      .on_loop = entry.guard.Wrap(
                          [this, at, now](const absl::Status& status, const std::string& reply) {
                            OnReply(at, now, status, reply);
                          })});
  }
  const absl::Duration next =
      is_held ? std::min(entry.renew_at, entry.held_until()) : entry.renew_at;
  if (next != absl::InfiniteDuration()) entry.timer->FireWithin(next - now);
}

void Terms::Announce(const Entry& entry, Source& source, TermState state, absl::Status why) {
  source.Announce(engine_.connection(), state, std::move(why));
  if (!entry.judge) return;
  // It is a node's, so others may be within it.
  for (const auto& [subject, other] : entries_) {
    if (other->within) other->timer->FireSoon();
  }
}

void Terms::OnReply(Entries::iterator at, absl::Duration sent, const absl::Status& status,
                    const std::string& reply) {
  Entry& entry = *at->second;
  const std::shared_ptr<Source> source = entry.source.lock();  // The judge may let go of it.
  if (entry.judge ? entry.judge(status, reply) : IsGone(status)) return End(at, status);
  if (status.ok() && !engine_.connection().is_unsure()) entry.start = sent;
  if (source) source->HoldUntil(entry.held_until());
  entry.renew_at = sent + entry.length / kRenewalsPerTerm;
  Advance(at);
}

void Terms::End(const std::string& subject, const absl::Status& why) {
  for (auto at = entries_.find(subject); at != entries_.end(); at = entries_.find(subject))
    End(at, why);
}

void Terms::End(Entries::iterator at, const absl::Status& why) {
  if (const auto source = at->second->source.lock())
    Announce(*at->second, *source, TermState::kEnded, why);
  entries_.erase(at);
}

}  // namespace gcs::client
