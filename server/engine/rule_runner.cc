#include "server/engine/rule_runner.h"

#include "server/engine/quota.h"

namespace gcs::control {
namespace {

constexpr absl::Duration kRetryDelay = absl::Milliseconds(20);

}  // namespace

RuleRunner::RuleRunner(World& world, Executor& background)
    : world_(world), background_(background), retry_(world.loop, [this] { RetryAll(); }) {}

void RuleRunner::Run(v1::MethodKind kind, Rule rule, Done done) {
  Attempt(runner_.insert(runner_.end(), {kind, std::move(rule), std::move(done)}));
}

void RuleRunner::Attempt(List::iterator operation) {
  const v1::MethodKind kind = operation->kind;
  if ((kind != v1::METHOD_KIND_SOFT && !world_.HoldsLease()) ||
      world_.durable.weight() >= operation->turned_away_at ||
      (kind == v1::METHOD_KIND_WRITE && world_.committer.backlogged())) {
    Postpone(operation);
    return;
  }
  absl::Status status;
  std::vector<Work> fills;
  size_t fill_bytes = 0;
  Revision depends_on = 0;
  {
    Context context(
        world_, operation->upload ? operation->upload->values() : absl::Span<const StagedValue>());
    const int64_t weight = world_.durable.weight();
    status = operation->rule(context);
    const bool lacks_room = status.ok() && !CheckQuota(context, weight).ok();
    operation->turned_away_at = lacks_room ? weight : INT64_MAX;
    if (context.waiting || lacks_room) {
      Postpone(operation);
      return;
    }
    if (status.ok() && !context.unstaged.empty()) {
      operation->upload = std::make_unique<Upload>(world_, std::move(context.unstaged),
                                                   [this, operation] { Attempt(operation); });
      return;
    }
    if (status.ok()) {
      context.Commit();
      fills = std::move(context.deferred);
      fill_bytes = context.deferred_bytes;
    }
    depends_on = context.txn.depends_on();
  }
  if (!IsLarge(fill_bytes)) {
    for (Work& fill : fills) fill();
    Finish(operation, status, depends_on);
    return;
  }
  // The copy of the rule keeps alive what is being filled, even if the server stops meanwhile.
  background_.Post([&loop = world_.loop, fills = std::move(fills), owner = operation->rule,
                    finish = guard_.Wrap([this, operation, depends_on] {
                      Finish(operation, absl::OkStatus(), depends_on);
                    })]() mutable {
    for (Work& fill : fills) fill();
    loop.Post([finish, owner = std::move(owner)]() mutable { finish(); });
  });
}

void RuleRunner::Postpone(List::iterator operation) {
  postponed_.push_back(operation);
  if (postponed_.size() > 1) return;
  retry_.FireWithin(kRetryDelay);
  if (world_.durable.applied() == world_.durable.durable()) return;
  world_.durable.WhenDurable(world_.durable.durable() + 1,
                             guard_.Wrap([this] { retry_.FireSoon(); }));
}

void RuleRunner::RetryAll() {
  for (const List::iterator operation : std::exchange(postponed_, {})) Attempt(operation);
}

void RuleRunner::Finish(List::iterator operation, const absl::Status& status, Revision depends_on) {
  if (depends_on > world_.durable.durable()) {
    world_.durable.WhenDurable(
        depends_on, guard_.Wrap([this, operation, status] { Finish(operation, status, 0); }));
    return;
  }
  const Operation ended = std::move(*operation);
  runner_.erase(operation);
  if (ended.done) ended.done(status);
}

}  // namespace gcs::control
