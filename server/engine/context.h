#pragma once

#include <memory>

#include "base/async/event.h"
#include "base/executor.h"
#include "server/engine/options.h"
#include "server/state/feed.h"
#include "server/state/transaction.h"

namespace gcs::control {

class Deadlines;
struct Role;
class Tables;

// A large value of a request, whose chunks are stored under `id`.
struct StagedValue {
  absl::string_view source;
  uint64_t id = 0;
};

// A record that a write is about, or all records with a prefix.
struct Subject {
  std::string name;  // The table's id and the key.
  bool is_prefix = false;
};

// What a rule leaves for its caller to do once the transaction has ended.
struct Leftovers {
  // Gives a call's encoded reply.
  using Answer = std::function<void(const absl::StatusOr<std::string>&)>;

  // They complete the reply, and together copy about `fill_bytes`.
  std::vector<Work> fills;
  size_t fill_bytes = 0;
  // Large values that the rule wanted to store. It has to run again when they are staged.
  std::vector<StagedValue> unstaged;
  std::function<void(Answer)> answer_later;

  // Has `wake` called on the loop, outside any rule, unless the handle is destroyed first.
  using Alarm = std::function<Handle(Work wake)>;
  Alarm alarm;
  absl::Duration patience;
};

// All that a rule gets: a transaction on each database, the time and the options. Unless the
// RuleRunner commits it, it leaves no trace, so a rule may fail at any point and be run again.
// Whatever else a rule wants done, it asks for here.
class Context {
 public:
  // No more rows are listed on the loop, unless in pages.
  static constexpr uint64_t kFewRows = 1000;

  // Reads that the transaction does not note, so the reply does not wait for them to be durable.
  const state::Database& durable() const;
  // That of a node, for what is on it. Empty if there is no such node.
  std::string NamespaceOfNode(absl::string_view node_id) const;
  // As Tables::Watch.
  std::unique_ptr<state::Feed> Watch(state::Selector selector, const v1::Cursor* resume_from);

  // A rule returns this to be run again after the next commit.
  absl::Status Wait();
  // For a soft rule whose answer holds only if no other server leads. It may be Wait.
  absl::Status AwaitLease();
  // Says what the write is about. While it waits, later writes about the same wait behind it.
  void NoteSubject(const state::TableSpec& table, absl::string_view key, bool is_prefix = false);

  // Runs `effect` on the loop right after the commit, which is before that is durable.
  void AfterCommit(Work effect) { effects_.push_back(std::move(effect)); }
  // Has the record's term start again at the commit, and returns the revision that began it.
  // Nothing if it has no term.
  std::optional<Revision> RenewDeadline(const state::TableSpec& table, absl::string_view key);
  // For a rule of gcs.v1 that waits on the outside world. `start` is called after the commit, and
  // later gives the reply in place of the rule's. The caller's other calls go on meanwhile.
  void AnswerLater(std::function<void(Leftovers::Answer)> start) {
    leftovers_.answer_later = std::move(start);
  }

  // For a rule of gcs.v1 that has found nothing to do, and has changed nothing. It runs again at
  // the alarm, or after `patience`. The caller's other calls go on meanwhile.
  void Park(Leftovers::Alarm alarm, absl::Duration patience) {
    leftovers_.alarm = std::move(alarm);
    leftovers_.patience = patience;
  }

  // Leaves the copying of `bytes` into the reply to `fill`, which may run on another thread.
  void Defer(size_t bytes, Work fill);
  size_t deferred_bytes() const { return leftovers_.fill_bytes; }
  // For a listing that would hold up the loop: `fill` gets the tables as they are now, on another
  // thread. The transaction does not note what that reads, so the rule must depend on it.
  using Listing = absl::AnyInvocable<void(const state::Views&)>;
  void DeferListing(Listing fill);
  void DeferSoftListing(Listing fill);

  // The id under which this large value of the request is staged. If it is not, the rule is undone
  // and runs again once it is.
  std::optional<uint64_t> RequireStaged(absl::string_view value);

  state::Transaction txn;
  state::Transaction soft;
  const int64_t now_ms;
  const Options& options;
  // Since the call was first parked.
  absl::Duration waited;
  // Who the writes are for. Null for the server itself.
  std::shared_ptr<const state::Writer> writer;

 private:
  friend class RuleRunner;

  Context(Tables& tables, Deadlines& deadlines, const Role& role, const Options& options,
          absl::Time now, absl::Span<const StagedValue> staged);

  Tables& tables_;
  Deadlines& deadlines_;
  const Role& role_;
  const absl::Span<const StagedValue> staged_;
  bool is_waiting_ = false;
  std::vector<Subject>* subjects_ = nullptr;  // Null if they are of no interest.
  std::vector<Work> effects_;
  Leftovers leftovers_;
};

}  // namespace gcs::control
