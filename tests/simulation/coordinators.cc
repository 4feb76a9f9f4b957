#include "tests/simulation/coordinators.h"

#include "accessors/node_info_accessor.h"
#include "base/status.h"
#include "recipes/barrier.h"
#include "recipes/counter.h"

namespace gcs::simulation {
namespace {

constexpr char kNamespace[] = "recipes";
// So short that faults often make a holder lose what it holds.
constexpr absl::Duration kTerm = absl::Milliseconds(200);

}  // namespace

Coordinators::Coordinators(Universe& universe, Loop& loop, Accessors& first, Accessors& second)
    : universe_(universe), later_(loop) {
  members_.emplace_back(first, "first");
  members_.emplace_back(second, "second");
}

bool Coordinators::Expect(const char* what, const absl::Status& status) {
  if (!absl::IsCancelled(status)) complaint_.Update(Within(what, status));
  return status.ok();
}

void Coordinators::MoveIn() {
  for (Member& member : members_) {
    KeyValueAccessor& kv = member.store.Kv();
    member.election.emplace(kv, LockOptions{kNamespace, "election", member.name, kTerm});
    member.lock.emplace(kv, LockOptions{kNamespace, "lock", member.name, kTerm});
    member.cache.emplace([&](auto options, auto on_change) {
      return kv.AsyncSubscribePrefix(kNamespace, "", options, on_change, nullptr);
    });
    v1::Node node;
    node.set_id(member.name);
    node.set_timeout_ms(absl::ToInt64Milliseconds(absl::Hours(1)));
    member.store.Nodes().AsyncRegister(node, nullptr);
    Claim(member);
  }
}

void Coordinators::MoveOut() {
  for (Member& member : members_) {
    member.election.reset();
    member.lock.reset();
  }
}

void Coordinators::Work() {
  for (Member& member : members_) {
    if (const auto fence = member.election->fence()) WriteFenced(member, *fence, "by-leader");
    UseLock(member);
    Count(member);
    later_.After(universe_.UpTo(absl::Seconds(1)), [this, &member] { EnterBarrier(member); });
    v1::Task task;
    task.set_id(absl::StrCat("queued-", ++tasks_added_));
    task.set_namespace_(kNamespace);
    task.set_max_expired_leases(1000);
    member.store.Tasks().AsyncAdd(
        task, [this](const auto& added) { Expect("adding a task", added.status()); });
  }
}

void Coordinators::UseLock(Member& member) {
  if (std::exchange(member.wants_lock, true)) return;
  member.lock->AsyncAcquire([this, &member](const absl::StatusOr<v1::Fence>& fence) {
    member.wants_lock = fence.ok();
    if (!fence.ok()) return;
    later_.After(universe_.UpTo(absl::Seconds(1)), [this, &member, fence = *fence] {
      if (!member.lock) return;
      WriteFenced(member, fence, "by-holder");
      member.lock->Release();
      member.wants_lock = false;
    });
  });
}

void Coordinators::WriteFenced(Member& member, const v1::Fence& fence, const std::string& key) {
  member.store.WithFence(fence)->Kv().AsyncPut(
      kNamespace, key, "", [this, key, token = fence.create_revision()](const auto& put) {
        if (!absl::IsFailedPrecondition(put.status()) && Expect("a fenced write", put.status()))
          fenced_writes_[key][put->revision] = token;
      });
}

void Coordinators::Count(Member& member) {
  ++steps_;
  AsyncAddToCounter(member.store.Kv(), kNamespace, "counter", 1, [this](const auto& sum) {
    if (Expect("counting", sum.status())) sums_.insert(*sum);
  });
}

void Coordinators::EnterBarrier(Member& member) {
  const int round = ++member.barriers_entered;
  const BarrierOptions options{kNamespace, absl::StrCat("barrier-", round), member.name,
                               members_.size()};
  member.barriers.push_back(
      AsyncAwaitBarrier(member.store.Kv(), options, [this, round](const absl::Status& status) {
        if (!Expect("a barrier", status)) return;
        ++barriers_passed_;
        for (const Member& other : members_) {
          if (other.barriers_entered < round)
            complaint_.Update(DataLoss("a barrier opened too soon"));
        }
      }));
}

void Coordinators::Claim(Member& member) {
  const ClaimOptions options{
      .node_id = member.name, .name_space = kNamespace, .limit = 2, .term = kTerm};
  member.store.Tasks().AsyncClaim(
      options, [this, &member](const absl::StatusOr<std::vector<ClaimedTask>>& claimed) {
        if (!Expect("a claim", claimed.status())) return;
        for (const ClaimedTask& one : *claimed) {
          later_.After(universe_.UpTo(2 * kTerm), [this, &member, one] {
            member.store.Tasks().AsyncUpdate(
                one.task.id(), {.state = v1::TASK_STATE_FINISHED, .lease_token = one.lease_token},
                [this, one](const auto& ended) {
                  if (!absl::IsFailedPrecondition(ended.status()) &&
                      Expect("finishing", ended.status()))
                    finished_.insert(one.task.id());
                });
          });
        }
        Claim(member);
      });
}

void Coordinators::Look() {
  const Member& first = members_[0];
  const Member& second = members_[1];
  if (first.election->fence() && second.election->fence())
    complaint_.Update(DataLoss("two lead at once"));
  if (first.lock->IsHeld() && second.lock->IsHeld())
    complaint_.Update(DataLoss("two hold the lock at once"));
}

absl::Status Coordinators::Check() const {
  GCS_RETURN_IF_ERROR(complaint_);
  for (const auto& [key, tokens] : fenced_writes_) {
    if (!std::ranges::is_sorted(tokens, {}, &std::pair<const Revision, Revision>::second))
      return DataLoss("a write ", key, " came after its successor's");
  }
  if (!members_[0].election->fence() && !members_[1].election->fence())
    return DataLoss("nobody is elected");
  if (sums_.size() != steps_)
    return DataLoss(steps_, " steps of the counter gave ", sums_.size(), " sums");
  if (barriers_passed_ != steps_) return DataLoss("a barrier stays shut");
  if (finished_.size() != tasks_added_ ||
      std::ranges::adjacent_find(finished_) != finished_.end()) {
    return DataLoss(tasks_added_, " tasks were finished ", finished_.size(), " times");
  }
  for (const Member& member : members_) {
    if (member.wants_lock) return DataLoss("the lock is never granted");
    const auto counter = member.cache->Get("counter");
    if (!counter || counter->value() != absl::StrCat(steps_)) return DataLoss("a cache is behind");
  }
  return absl::OkStatus();
}

}  // namespace gcs::simulation
