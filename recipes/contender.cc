#include "recipes/contender.h"

#include "absl/strings/escaping.h"
#include "base/status.h"

namespace gcs::recipes {
namespace {

// Each of these takes time to come about, so trying again at once does not spin.
bool MayPass(const absl::Status& why) {
  return absl::IsDeadlineExceeded(why) || absl::IsUnknown(why) || absl::IsUnauthenticated(why) ||
         absl::IsNotFound(why) || absl::IsFailedPrecondition(why);
}

}  // namespace

template <typename Method>
auto Contender::ForThisPlace(Method method) {
  return
      [weak = weak_from_this(), place = std::weak_ptr(place_), method](const auto&... arguments) {
        const std::shared_ptr<Contender> self = weak.lock();
        if (self == nullptr) return;
        const std::lock_guard lock(self->mutex_);
        if (const auto kept = place.lock(); kept && kept == self->place_)
          std::invoke(method, *self, arguments...);
      };
}

absl::Status Contender::Join(Mode mode, Callback<v1::Fence> tell) {
  const std::lock_guard lock(mutex_);
  if (place_) return FailedPrecondition("this object already holds or awaits the lock");
  mode_ = mode;
  tell_ = std::move(tell);
  TakePlace();
  return absl::OkStatus();
}

Callback<v1::Fence> Contender::Leave() {
  // Ending its subscriptions waits for their callbacks, so that comes after the mutex is let go.
  std::shared_ptr<Place> left;
  const std::lock_guard lock(mutex_);
  left = GiveUpPlace();
  return std::exchange(tell_, nullptr);
}

std::optional<v1::Fence> Contender::fence() const {
  const Lock lock(grant_mutex_);
  return grant_.second.IsHeld() ? std::optional(grant_.first) : std::nullopt;
}

void Contender::SetGrant(v1::Fence fence, Term term) {
  const Lock lock(grant_mutex_);
  grant_ = {std::move(fence), std::move(term)};
}

void Contender::TakePlace() {
  place_ = std::make_shared<Place>(Line(options_.name));
  // An error that comes at once, as in a child of fork, would come again.
  const Mode mode = std::exchange(mode_, Mode::kOnce);
  kv_.AsyncOpenSession(options_.name_space, options_.ttl, ForThisPlace(&Contender::OnSession));
  mode_ = mode;
}

std::string Contender::OwnKey() const {
  return place_->line.prefix() + absl::BytesToHexString(place_->session.id);
}

// A client's calls keep their order, so the subscription's snapshot has the key.
void Contender::OnSession(const absl::StatusOr<KeySession>& session) {
  if (!session.ok()) return Lose(session.status());
  const std::shared_ptr<Place> place = place_;
  place->session = *session;
  const auto on_step = ForThisPlace(&Contender::OnStep);
  const auto on_key = ForThisPlace(&Contender::OnKey);
  const auto on_term = ForThisPlace(&Contender::OnTerm);
  kv_.AsyncPut(options_.name_space, OwnKey(), options_.value, {.session_id = session->id},
               [on_step](const absl::StatusOr<PutResult>& put) { on_step(put.status()); });
  place->to_line = kv_.AsyncSubscribePrefix(options_.name_space, place->line.prefix(),
                                            {.mark_first_sync = true}, on_key, on_step);
  place->to_term = session->term.OnChange(on_term);
}

void Contender::OnStep(const absl::Status& status) {
  if (!status.ok()) Lose(status);
}

void Contender::OnKey(const Change<v1::KeyValue>& change) {
  if (!place_->line.Apply(change)) return;
  const std::string key = OwnKey();
  if (!place_->line.keys().contains(key))
    return Lose(FailedPrecondition("the key of its place in the line is gone"));
  const v1::KeyValue& first = *place_->line.Oldest();
  if (first.key() != key) return;
  v1::Fence fence;
  fence.set_namespace_(options_.name_space);
  fence.set_key(key);
  fence.set_create_revision(first.create_revision());
  SetGrant(std::move(fence), place_->session.term);
  TellIfHeld();
}

void Contender::OnTerm(TermState state, const absl::Status& why) {
  if (state == TermState::kEnded) return Lose(why);
  if (state == TermState::kHeld) return TellIfHeld();
  if (std::exchange(place_->has_told_fence, false)) Tell(why);
}

void Contender::TellIfHeld() {
  const std::optional<v1::Fence> held = fence();
  if (held && !std::exchange(place_->has_told_fence, true)) Tell(*held);
}

void Contender::Tell(const absl::StatusOr<v1::Fence>& news) {
  // A copy, since the callback may replace or destroy the original.
  const Callback<v1::Fence> tell = mode_ == Mode::kOnce ? std::exchange(tell_, nullptr) : tell_;
  if (tell) tell(news);
}

void Contender::Lose(const absl::Status& why) {
  const bool was_leading = GiveUpPlace()->has_told_fence;
  const bool stands_again = mode_ == Mode::kForGood && MayPass(why);
  if (stands_again) TakePlace();
  if (was_leading || !stands_again) Tell(why);
}

std::shared_ptr<Contender::Place> Contender::GiveUpPlace() {
  SetGrant({}, {});
  std::shared_ptr<Place> place = std::exchange(place_, nullptr);
  if (place && !place->session.id.empty()) kv_.AsyncCloseSession(place->session.id, nullptr);
  return place;
}

}  // namespace gcs::recipes
