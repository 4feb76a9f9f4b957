#pragma once

#include "gcs/v1/common.pb.h"
#include "server/engine/deadlines.h"
#include "server/engine/request_budget.h"
#include "server/engine/role.h"
#include "server/engine/tables.h"
#include "server/engine/write_order.h"
#include "server/schema/schema.h"

namespace gcs::control {

class Upload;

// The writers' names for the server's own changes, and for those that Ray's processes ask for.
inline constexpr char kOwnClientName[] = "gcsd";
inline constexpr char kRayClientName[] = "Ray";

// How one run of a rule has ended.
struct Attempt {
  enum Verdict {
    // It is committed, or has failed with `status`.
    kEnded,
    // It has to run again later: the lease has lapsed, storage is behind, or the rule said so.
    kBlocked,
    // The memory quota has no room for it, as `status` says.
    kNoRoom,
    // It has to run again with an Upload of `leftovers.unstaged`.
    kNeedsStaging,
  };

  Verdict verdict = kBlocked;
  absl::Status status{};
  // The caller may be told once this revision is durable.
  Revision depends_on = 0;
  Leftovers leftovers{};
};

// Runs every rule, for gcs.v1, for Ray and for the server itself. It is the one place that knows
// when a rule may run: the lease, the backlog of storage, the memory quota, the budget of waiting
// requests, large values and cancellation. It belongs to the loop, and runs one rule at a time, so
// call it outside any rule.
//
// Invariants: a rule that is not committed leaves no trace, a call that is cancelled or overdue is
// never committed afterwards, and no submitted write overtakes an earlier one of the same subject.
class RuleRunner {
 public:
  using Ticket = uint64_t;
  using Charge = RequestBudget::Charge;
  using RuleRef = absl::FunctionRef<absl::Status(Context&)>;

  // A call that waits in the runner until it can run.
  struct Call {
    v1::MethodKind kind;
    // It may be run more than once.
    std::function<absl::Status(Context&)> rule;
    // Runs once the outcome is durable, perhaps before Submit returns. UNAVAILABLE means that there
    // was no room to wait, and DEADLINE_EXCEEDED that the deadline came first.
    std::function<void(const absl::Status&)> done = nullptr;
    // A call without one is the server's own, and is never turned away.
    std::optional<Charge> charge{};
    // On the loop's monotonic clock.
    absl::Duration deadline = absl::InfiniteDuration();
    // As in Context.
    std::shared_ptr<const state::Writer> writer{};
  };

  static constexpr size_t kMaxCalls = 20'000;

  // `background` assembles large replies.
  RuleRunner(EventLoop& loop, Executor& background, Tables& tables, Deadlines& deadlines,
             const Role& role, const Options& options);
  ~RuleRunner();

  // Takes a request of this size in, or else gives UNAVAILABLE.
  absl::StatusOr<Charge> Admit(v1::MethodKind kind, size_t bytes);
  // Likewise for a call whose request is yet to be read, and may buffer so many bytes meanwhile.
  absl::StatusOr<Charge> AdmitUnread(v1::MethodKind kind, size_t buffer_bytes);
  // For a stream that is read only while this holds, in place of having its requests turned away.
  bool MayReceive(size_t bytes) const {
    return budget_.LetsWait(bytes) || (budget_.LetsRun(bytes) && !role_.IsStalled());
  }
  RequestBudget& budget() { return budget_; }

  // Runs the rule once, for a caller that keeps its own queue.
  Attempt Try(v1::MethodKind kind, RuleRef rule, absl::Span<const StagedValue> staged = {}) {
    return Try(kind, rule, staged, nullptr);
  }
  // What is committed while `group` holds a value is stored together or not at all.
  void OpenGroup(std::optional<state::Database::Group>& group);
  // Runs the rule as soon as it may. One for which the quota has no room waits until it has.
  Ticket Submit(Call call);
  // Drops the call without its `done`, unless it is a write that has been committed.
  void Cancel(Ticket ticket);

  // For what the server itself has found out, which waits for nothing and is never refused.
  void Apply(absl::FunctionRef<void(Context&)> rule);
  absl::Status ApplyIfOk(RuleRef rule, absl::Span<const StagedValue> staged = {});

  // Runs a read and completes its reply at once, without the lease and without waiting for storage.
  // That suits a status page and a past instant. UNAVAILABLE if the rule would have to wait.
  absl::Status Look(RuleRef rule);

  // Runs `work` once all that has been applied is durable, which may be before this returns.
  void WhenStored(Work work);
  // As Database::WhenDurable.
  void WhenDurable(Revision revision, Work work);
  // Runs `work` after the next commit to storage.
  void AfterNextCommit(Work work);
  // Whether the chunks with this id are still being written, and so are no garbage.
  bool IsUploading(uint64_t id) const { return uploads_.contains(id); }

 private:
  friend class Upload;
  struct Submitted;

  bool MayStart(v1::MethodKind kind) const;
  Attempt Try(v1::MethodKind kind, RuleRef rule, absl::Span<const StagedValue> staged,
              Submitted* call);
  Attempt::Verdict Judge(v1::MethodKind kind, const Context& context, int64_t weight_before,
                         Submitted* call, absl::Status& status);
  // Returns the effects, which are to run once the context is gone.
  std::vector<Work> Commit(Context& context);
  void Advance(Submitted& call);
  void Postpone(Submitted& call);
  void ArmRetry();
  void RetryWaiting();
  void StopWaiting(Submitted& call);
  void FillInBackground(Submitted& call, Attempt attempt);
  void Finish(Ticket ticket, const absl::Status& status, Revision depends_on = 0);

  EventLoop& loop_;
  Executor& background_;
  Tables& tables_;
  Deadlines& deadlines_;
  const Role& role_;
  const Options& options_;

  const std::shared_ptr<const state::Writer> own_name_ =
      std::make_shared<state::Writer>("", kOwnClientName, "");
  RequestBudget budget_;
  std::set<uint64_t> uploads_;
  Ticket last_ticket_ = 0;
  absl::flat_hash_map<Ticket, std::unique_ptr<Submitted>> calls_;
  std::set<Ticket> waiting_;
  // The waiting writes that have never run. Their subjects are unknown, so no write passes them.
  std::set<Ticket> unstarted_;
  WriteOrder order_;
  Timer retry_;
  bool awaits_commit_ = false;
  WeakCallbackGuard guard_;
};

}  // namespace gcs::control
