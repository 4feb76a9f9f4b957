#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "base/executor.h"
#include "server/state/view.h"

namespace gcs::state {

// The tables, and the line between what is applied and what is durable. A Transaction changes them
// in memory at once. Its changes are then pending, and nothing that shows them may leave the
// server, until MarkDurable passes their revision. For one thread only.
class Database {
 public:
  using Observer = std::function<void(const Change&)>;

  struct Pending {
    Change change;
    // Whether it must be stored in the same batch as the one before it.
    bool joins_previous;
  };

  struct Size {
    uint64_t rows = 0;
    uint64_t bytes = 0;
  };

  // Transactions that commit while one of these exists are stored together or not at all.
  class Group {
   public:
    explicit Group(Database& database);
    Group(const Group&) = delete;
    Group& operator=(const Group&) = delete;
    ~Group() { database_.group_ = nullptr; }

    bool empty() const { return writes_ == 0; }
    // A full group leaves just enough room in a batch for one more transaction and an amendment.
    bool full() const { return writes_ >= 512 || bytes_ >= kMiB; }

   private:
    friend class Database;
    Database& database_;
    size_t writes_ = 0;
    size_t bytes_ = 0;
  };

  explicit Database(absl::Span<const TableSpec* const> tables);

  // Observers see each change to a table, and each loaded row as a new one. They must not start a
  // transaction on this database.
  void ObserveApplied(const TableSpec& table, Observer observer);
  void ObserveDurable(const TableSpec& table, Observer observer);
  // Called after each transaction that changed something.
  void OnCommit(Work work) { on_commit_ = std::move(work); }
  // That of the changes which are committed from now on.
  void SetOrigin(Origin origin) { origin_ = std::move(origin); }

  // A row's change as it is stored. Without a value, it is erased.
  struct Stored {
    uint8_t table_id;
    absl::string_view key;
    Revision revision;
    std::optional<absl::string_view> value;
  };

  // To recover: Restore each stored row, then FinishRestore once.
  absl::Status Restore(const Stored& stored);
  void FinishRestore(Revision revision);

  // Applies the change that another server has made at `revision`. It is then pending like one of
  // a transaction.
  absl::Status Follow(const Stored& stored, Revision revision);

  // Issues no revision below this one from now on.
  void SkipTo(Revision revision) { skipped_to_ = revision; }
  Revision next_revision() const { return std::max(applied_ + 1, skipped_to_); }

  // Whether the changes since the recovery have jumped over it, or are about to. It may then be
  // that of a write which the store has lost.
  bool WasSkipped(Revision revision) const;

  void MarkDurable(Revision revision);
  // Runs `work` from MarkDurable, once it passes `revision`, which it must not have yet.
  void WhenDurable(Revision revision, Work work);

  Revision applied() const { return applied_; }
  Revision durable() const { return durable_; }
  // Of the table's last change since the recovery, which may be pending.
  Revision changed_at(const TableSpec& table) const { return tables_[table.id].changed_at; }
  const std::deque<Pending>& pending() const { return pending_; }
  size_t pending_bytes() const { return pending_bytes_; }

  absl::Span<const TableSpec* const> tables() const { return specs_; }
  // As of applied().
  const Views& views() const;
  const View& view(const TableSpec& table) const;
  const RowTree& rows(const TableSpec& table) const { return views_[table].rows; }
  // These two read outside a transaction, pending changes included. `visit` must not write.
  const Row& Find(const TableSpec& table, absl::string_view key) const {
    return rows(table).Find(key);
  }
  void ForEach(const Selector& selector, absl::FunctionRef<void(const Row&)> visit) const;
  bool in_transaction() const { return in_transaction_; }
  // About how much memory the rows take, with those of the open transaction.
  int64_t weight() const { return weight_; }
  // As of durable().
  RowTree DurableRows(const TableSpec& table) const;
  Size size(const TableSpec& table) const { return tables_[table.id].size; }

 private:
  friend class Transaction;

  // Keys whose erasure is still pending. A read that misses one has to wait for it.
  using Erasures = absl::btree_map<std::string, Revision>;

  struct IndexEdit {
    Row entry;
    bool adds;
  };

  struct TableState {
    const TableSpec* spec = nullptr;
    Erasures erased_rows;
    Erasures erased_index_keys;  // Those under which the index has lost a row.
    // They are made in runs, or when the index is looked at.
    mutable std::vector<IndexEdit> index_edits;
    std::vector<Row> restored;  // Likewise.
    Size size;
    Revision changed_at = 0;
    std::vector<Observer> applied_observers;
    std::vector<Observer> durable_observers;
  };

  // Puts `row`, or erases `key` if the row is empty, and keeps the index in step.
  Row Write(const TableSpec& table, absl::string_view key, const Row& row);
  // The change has the row's revision, and no `before`.
  absl::StatusOr<Change> Read(const Stored& stored);
  void WriteRestored(const TableSpec& table);
  void EditIndex(const TableSpec& table) const;
  void Commit(std::vector<Change>& changes);
  void Retire(const Change& change);

  std::vector<const TableSpec*> specs_;
  std::array<TableState, kMaxTables> tables_;
  mutable Views views_;
  Revision applied_ = 0;
  Revision durable_ = 0;
  Revision skipped_to_ = 0;
  // Where each jump has landed, and where it came from. There is one for each change of leader.
  std::map<Revision, Revision> jumps_;
  int64_t weight_ = 0;
  std::deque<Pending> pending_;
  size_t pending_bytes_ = 0;
  std::multimap<Revision, Work> waiters_;
  Work on_commit_;
  Origin origin_;
  Group* group_ = nullptr;

  // For the open transaction, and kept between them to save allocations.
  bool in_transaction_ = false;
  std::vector<Change> changes_;
  std::string encoded_;
  std::string entry_;
  IndexKeys index_keys_;
};

}  // namespace gcs::state
