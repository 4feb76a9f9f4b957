#pragma once

#include <functional>
#include <list>
#include <memory>

#include "server/engine/context.h"
#include "server/engine/large_values.h"

namespace gcs::control {

// Runs rules whose callers need no order among their calls and no receipts. Like a call of gcs.v1,
// each waits for its turn, has its large values staged, and ends when its outcome is durable. One
// for which the memory quota has no room waits until it has.
class RuleRunner {
 public:
  // It may be run more than once.
  using Rule = std::function<absl::Status(Context&)>;
  using Done = std::function<void(const absl::Status&)>;

  // `background` assembles large replies.
  RuleRunner(World& world, Executor& background);

  // Call it outside any transaction. `done` may be null, and may run before this returns. Both
  // functions are kept until then, and so is whatever they own.
  void Run(v1::MethodKind kind, Rule rule, Done done);

  // Whether so many are waiting that callers should be turned away.
  bool crowded() const { return runner_.size() >= kMaxOperations; }

 private:
  static constexpr size_t kMaxOperations = 20'000;

  struct Operation {
    v1::MethodKind kind;
    Rule rule;
    Done done;
    std::unique_ptr<Upload> upload{};
    // If the quota had no room for it: the database's weight then.
    int64_t turned_away_at = INT64_MAX;
  };
  using List = std::list<Operation>;

  void Attempt(List::iterator operation);
  void Postpone(List::iterator operation);
  void RetryAll();
  void Finish(List::iterator operation, const absl::Status& status, Revision depends_on);

  World& world_;
  Executor& background_;
  List runner_;
  std::vector<List::iterator> postponed_;
  Timer retry_;
  WeakCallbackGuard guard_;
};

}  // namespace gcs::control
