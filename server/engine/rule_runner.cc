#include "server/engine/rule_runner.h"

#include "base/status.h"
#include "proto/methods.h"
#include "server/engine/large_values.h"
#include "server/engine/quota.h"
#include "server/engine/upload.h"

namespace gcs::control {
namespace {

constexpr absl::Duration kRetryDelay = absl::Milliseconds(20);

// Ray's callers try again after this code, and may end on any other.
absl::Status Overloaded() { return Unavailable("the server has too many requests waiting"); }

// What a soft rule does not find here may have been made by our successor.
bool IsDenial(const absl::Status& status) {
  return absl::IsNotFound(status) || absl::IsFailedPrecondition(status) || absl::IsAborted(status);
}

}  // namespace

struct RuleRunner::Submitted : Call {
  Ticket ticket;
  bool has_run = false;
  bool has_waited = false;
  bool is_committed = false;
  std::vector<Subject> subjects{};
  // The waiting write that it has to follow.
  std::optional<Ticket> predecessor{};
  // It holds up a write that could run, and so may use the quota's reserve.
  bool is_urgent = false;
  // If the quota had no room for it: the weight of the tables then.
  int64_t turned_away_at = INT64_MAX;
  std::unique_ptr<Upload> upload{};
  // The background thread skips the reply of a call that no longer exists.
  std::shared_ptr<bool> is_wanted{};
};

RuleRunner::RuleRunner(EventLoop& loop, Executor& background, Tables& tables, Deadlines& deadlines,
                       const Role& role, const Options& options)
    : loop_(loop),
      background_(background),
      tables_(tables),
      deadlines_(deadlines),
      role_(role),
      options_(options),
      retry_(loop, [this] { RetryWaiting(); }) {}

RuleRunner::~RuleRunner() = default;

bool RuleRunner::MayStart(v1::MethodKind kind) const {
  if (IsSoft(kind)) return true;
  return role_.HoldsLease() && (kind != v1::METHOD_KIND_WRITE || !role_.committer.backlogged());
}

absl::StatusOr<RuleRunner::Charge> RuleRunner::Admit(v1::MethodKind kind, size_t bytes) {
  const auto passes_through = [&] {
    if (!MayStart(kind)) return false;
    if (kind != v1::METHOD_KIND_WRITE && !IsLarge(bytes)) return true;
    return MayReceive(bytes);
  };
  if (!budget_.LetsWait(bytes) && !passes_through()) return Overloaded();
  return Charge(budget_, bytes);
}

absl::StatusOr<RuleRunner::Charge> RuleRunner::AdmitUnread(v1::MethodKind kind,
                                                           size_t buffer_bytes) {
  if (kind != v1::METHOD_KIND_WRITE || (MayStart(kind) && !role_.IsStalled())) return Charge();
  return Admit(kind, buffer_bytes);
}

Attempt RuleRunner::Try(v1::MethodKind kind, RuleRef rule, absl::Span<const StagedValue> staged,
                        Submitted* call) {
  Attempt attempt;
  if (!MayStart(kind)) return attempt;
  std::vector<Work> effects;
  {
    Context context(tables_, deadlines_, role_, options_, loop_.Now(), staged);
    if (call != nullptr && kind == v1::METHOD_KIND_WRITE) context.subjects_ = &call->subjects;
    if (call != nullptr) context.writer = call->writer;
    const int64_t weight = tables_.durable.weight();
    attempt.status = rule(context);
    attempt.verdict = Judge(kind, context, weight, call, attempt.status);
    if (attempt.verdict == Attempt::kEnded && attempt.status.ok()) effects = Commit(context);
    if (attempt.status.ok()) attempt.leftovers = std::move(context.leftovers_);
    attempt.depends_on = context.txn.depends_on();
  }
  for (Work& effect : effects) effect();
  return attempt;
}

std::vector<Work> RuleRunner::Commit(Context& context) {
  if (!context.txn.empty()) {
    if (!context.writer) context.writer = own_name_;
    tables_.durable.SetOrigin({context.now_ms, std::move(context.writer)});
  }
  context.txn.Commit();
  context.soft.Commit();
  return std::move(context.effects_);
}

Attempt::Verdict RuleRunner::Judge(v1::MethodKind kind, const Context& context,
                                   int64_t weight_before, Submitted* call, absl::Status& status) {
  if (context.is_waiting_) return Attempt::kBlocked;
  if (kind != v1::METHOD_KIND_WRITE) {
    return IsSoft(kind) && IsDenial(status) && !role_.HoldsLease() ? Attempt::kBlocked
                                                                   : Attempt::kEnded;
  }

  bool has_room = true;
  const bool is_our_own = call != nullptr && !call->charge;
  if (status.ok() && !is_our_own) {
    Growth growth{weight_before, tables_.durable.weight(), context.txn.changes(),
                  call != nullptr && call->is_urgent};
    for (const StagedValue& value : context.leftovers_.unstaged)
      growth.after += std::ssize(value.source);
    status = CheckQuota(options_.memory_quota, growth);
    has_room = status.ok();
  }
  if (call != nullptr) call->predecessor = order_.FindPredecessor(call->ticket, call->subjects);
  if (call != nullptr && call->predecessor) {
    // Otherwise a delete could wait for ever behind the put for which it would make room.
    Submitted& first = *calls_.at(*call->predecessor);
    if (has_room && !std::exchange(first.is_urgent, true)) {
      first.turned_away_at = INT64_MAX;
      first.predecessor.reset();
      retry_.FireSoon();
    }
    return Attempt::kBlocked;
  }
  if (!has_room) return Attempt::kNoRoom;
  return status.ok() && !context.leftovers_.unstaged.empty() ? Attempt::kNeedsStaging
                                                             : Attempt::kEnded;
}

RuleRunner::Ticket RuleRunner::Submit(Call call) {
  const Ticket ticket = ++last_ticket_;
  // It might run, but then would wait for a store that stands still.
  const bool is_refused =
      call.charge && calls_.size() >= kMaxCalls && !IsSoft(call.kind) && role_.IsStalled();
  Submitted& submitted = *(calls_[ticket] = std::make_unique<Submitted>(std::move(call), ticket));
  is_refused ? Finish(ticket, Overloaded()) : Advance(submitted);
  return ticket;
}

void RuleRunner::Advance(Submitted& call) {
  const bool is_write = call.kind == v1::METHOD_KIND_WRITE;
  if (call.has_waited && loop_.Monotonic() >= call.deadline) {
    return Finish(call.ticket,
                  absl::DeadlineExceededError("the call has waited past its deadline"));
  }
  if (!MayStart(call.kind) || tables_.durable.weight() >= call.turned_away_at ||
      (is_write && !unstarted_.empty() && *unstarted_.begin() < call.ticket) ||
      (call.predecessor && calls_.contains(*call.predecessor) &&
       !calls_.at(*call.predecessor)->is_committed)) {
    return Postpone(call);
  }

  std::vector<Subject> known = std::exchange(call.subjects, {});
  const auto run = [&](Context& context) {
    call.has_run = true;
    return call.rule(context);
  };
  const auto staged = call.upload ? call.upload->values() : absl::Span<const StagedValue>();
  Attempt attempt = Try(call.kind, run, staged, &call);
  if (call.subjects.empty()) call.subjects = known;  // The lease may just have lapsed.
  order_.Remove(call.ticket, known);
  call.turned_away_at = attempt.verdict == Attempt::kNoRoom ? tables_.durable.weight() : INT64_MAX;
  if (attempt.verdict != Attempt::kEnded) order_.Add(call.ticket, call.subjects);
  if (attempt.verdict == Attempt::kBlocked || attempt.verdict == Attempt::kNoRoom)
    return Postpone(call);

  StopWaiting(call);
  if (attempt.verdict == Attempt::kNeedsStaging) {
    call.has_waited = true;
    call.upload = std::make_unique<Upload>(loop_, *this, std::move(attempt.leftovers.unstaged),
                                           [this, &call] { Advance(call); });
    return;
  }
  call.is_committed = is_write;
  call.subjects.clear();
  if (IsLarge(attempt.leftovers.fill_bytes)) return FillInBackground(call, std::move(attempt));
  for (Work& fill : attempt.leftovers.fills) fill();
  Finish(call.ticket, attempt.status, attempt.depends_on);
}

void RuleRunner::Postpone(Submitted& call) {
  if (!std::exchange(call.has_waited, true) && call.charge &&
      (calls_.size() > kMaxCalls || !budget_.LetsWait())) {
    return Finish(call.ticket, Overloaded());
  }
  waiting_.insert(call.ticket);
  if (call.has_run) {
    unstarted_.erase(call.ticket);
  } else if (call.kind == v1::METHOD_KIND_WRITE) {
    unstarted_.insert(call.ticket);
  }
  ArmRetry();
}

void RuleRunner::ArmRetry() {
  retry_.FireWithin(kRetryDelay);
  if (std::exchange(awaits_commit_, true)) return;
  AfterNextCommit([this] {
    awaits_commit_ = false;
    if (!waiting_.empty()) retry_.FireSoon();
  });
}

void RuleRunner::RetryWaiting() {
  // Each call may end others, and submit new ones.
  for (auto at = waiting_.begin(); at != waiting_.end();) {
    const Ticket ticket = *at;
    Advance(*calls_.at(ticket));
    at = waiting_.upper_bound(ticket);
  }
}

void RuleRunner::StopWaiting(Submitted& call) {
  if (!call.has_waited) return;
  waiting_.erase(call.ticket);
  unstarted_.erase(call.ticket);
}

void RuleRunner::FillInBackground(Submitted& call, Attempt attempt) {
  call.is_wanted = std::make_shared<bool>();
  auto finish = guard_.Wrap([this, ticket = call.ticket, depends_on = attempt.depends_on] {
    Finish(ticket, absl::OkStatus(), depends_on);
  });
  // The copy of the rule keeps alive what is being filled, even if the call is dropped meanwhile.
  background_.Post([&loop = loop_, fills = std::move(attempt.leftovers.fills), owner = call.rule,
                    is_wanted = std::weak_ptr(call.is_wanted), finish]() mutable {
    for (Work& fill : fills) {
      if (!is_wanted.expired()) fill();
    }
    loop.Post([finish, owner = std::move(owner)]() mutable { finish(); });
  });
}

void RuleRunner::Finish(Ticket ticket, const absl::Status& status, Revision depends_on) {
  if (depends_on > tables_.durable.durable()) {
    tables_.durable.WhenDurable(depends_on, [this, ticket, status] { Finish(ticket, status); });
    return;
  }
  const auto ended = calls_.extract(ticket);
  if (!ended) return;
  Submitted& call = *ended.mapped();
  StopWaiting(call);
  order_.Remove(ticket, call.subjects);
  if (call.done) call.done(status);
}

void RuleRunner::Cancel(Ticket ticket) {
  const auto found = calls_.find(ticket);
  if (found == calls_.end() || found->second->is_committed) return;
  found->second->done = nullptr;
  Finish(ticket, absl::CancelledError());
}

void RuleRunner::Apply(absl::FunctionRef<void(Context&)> rule) {
  ApplyIfOk([&](Context& context) {
    rule(context);
    return absl::OkStatus();
  }).IgnoreError();
}

absl::Status RuleRunner::ApplyIfOk(RuleRef rule, absl::Span<const StagedValue> staged) {
  std::vector<Work> effects;
  {
    Context context(tables_, deadlines_, role_, options_, loop_.Now(), staged);
    GCS_RETURN_IF_ERROR(rule(context));
    effects = Commit(context);
  }
  for (Work& effect : effects) effect();
  return absl::OkStatus();
}

absl::Status RuleRunner::Look(RuleRef rule) {
  Context context(tables_, deadlines_, role_, options_, loop_.Now(), {});
  GCS_RETURN_IF_ERROR(rule(context));
  for (Work& fill : context.leftovers_.fills) fill();
  return absl::OkStatus();
}

void RuleRunner::WhenStored(Work work) {
  state::Database& durable = tables_.durable;
  durable.applied() > durable.durable() ? durable.WhenDurable(durable.applied(), std::move(work))
                                        : work();
}

void RuleRunner::WhenDurable(Revision revision, Work work) {
  tables_.durable.WhenDurable(revision, std::move(work));
}

void RuleRunner::AfterNextCommit(Work work) {
  WhenDurable(tables_.durable.durable() + 1, std::move(work));
}

void RuleRunner::OpenGroup(std::optional<state::Database::Group>& group) {
  group.emplace(tables_.durable);
}

}  // namespace gcs::control
