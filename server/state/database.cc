#include "server/state/database.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/status.h"
#include "server/state/weight.h"

namespace gcs::state {
namespace {

constexpr size_t kIndexEditsInARun = 24;
constexpr size_t kRestoredInARun = 32;

// Visits each index key that `row` has in an index and `other` lacks.
template <typename Visit>
void ForEachIndexKeyOnlyIn(const TableSpec& table, const Row& row, const Row& other, Visit visit) {
  const Row::IndexKeyList index_keys = row.index_keys();
  if (index_keys.empty()) return;
  Row::IndexKeyList others = other.index_keys();
  std::ranges::sort(others);
  for (const absl::string_view index_key : index_keys) {
    if (table.Builds(IndexOf(index_key)) && !std::ranges::binary_search(others, index_key))
      visit(index_key);
  }
}

size_t PendingBytes(const Change& change) {
  return sizeof(Change) + change.before.bytes() + change.after.bytes();
}

}  // namespace

Database::Group::Group(Database& database) : database_(database) {
  GCS_CHECK(database.group_ == nullptr);
  database.group_ = this;
}

Database::Database(absl::Span<const TableSpec* const> tables)
    : specs_(tables.begin(), tables.end()) {
  for (const TableSpec* spec : tables) {
    GCS_CHECK(spec->id < kMaxTables && tables_[spec->id].spec == nullptr);
    tables_[spec->id].spec = spec;
  }
}

void Database::ObserveApplied(const TableSpec& table, Observer observer) {
  tables_[table.id].applied_observers.push_back(std::move(observer));
}

void Database::ObserveDurable(const TableSpec& table, Observer observer) {
  tables_[table.id].durable_observers.push_back(std::move(observer));
}

absl::StatusOr<Change> Database::Read(const Stored& stored) {
  const auto& [table_id, key, revision, value] = stored;
  const TableSpec* spec = table_id < kMaxTables ? tables_[table_id].spec : nullptr;
  if (spec == nullptr)
    return DataLoss("the store has a row of the unknown table ", table_id,
                    "; a newer gcsd may have written it");
  index_keys_.Clear();
  if (value && !spec->index_stored(*value, index_keys_)) {
    return DataLoss("row ", Quoted(key), " of table ", spec->name, " is damaged");
  }
  return Change{spec, Row(), value ? Row(key, revision, *value, index_keys_.packed()) : Row(),
                revision};
}

absl::Status Database::Restore(const Stored& stored) {
  GCS_ASSIGN_OR_RETURN(Change change, Read(stored));
  std::vector<Row>& run = tables_[change.table->id].restored;
  if (change.after) run.push_back(std::move(change.after));
  if (!stored.value || run.size() == kRestoredInARun) WriteRestored(*change.table);
  if (!stored.value) Write(*change.table, stored.key, Row());
  return absl::OkStatus();
}

// A store may yield its records in no order, so each would wait for its own cache misses.
void Database::WriteRestored(const TableSpec& table) {
  std::vector<Row>& run = tables_[table.id].restored;
  absl::InlinedVector<absl::string_view, kRestoredInARun> keys;
  for (const Row& row : run) keys.push_back(row.key());
  if (!std::ranges::is_sorted(keys)) views_[table].rows.Warm(keys);
  for (const Row& row : run) Write(table, row.key(), row);
  run.clear();
}

absl::Status Database::Follow(const Stored& stored, Revision revision) {
  if (revision < applied_ || revision <= durable_) {
    return DataLoss("the store's log goes back from revision ", applied_, " to ", revision);
  }
  GCS_ASSIGN_OR_RETURN(Change change, Read(stored));
  change.before = Write(*change.table, stored.key, change.after);
  change.revision = revision;
  if (!change.before && !change.after) {
    return DataLoss("the store's log erases row ", Quoted(stored.key), ", which does not exist");
  }
  changes_.push_back(std::move(change));
  Commit(changes_);
  return absl::OkStatus();
}

bool Database::WasSkipped(Revision revision) const {
  if (revision > applied_) return revision < skipped_to_;
  const auto jump = jumps_.upper_bound(revision);
  return jump != jumps_.end() && jump->second < revision;
}

RowTree Database::DurableRows(const TableSpec& table) const {
  RowTree rows = view(table).rows;
  for (size_t left = pending_.size(); left > 0; --left) {
    const Change& change = pending_[left - 1].change;
    if (change.table == &table) change.before ? rows.Put(change.before) : rows.Erase(change.key());
  }
  return rows;
}

void Database::FinishRestore(Revision revision) {
  applied_ = durable_ = revision;
  for (const TableSpec* spec : specs_) WriteRestored(*spec);
  for (const TableSpec* spec : specs_) {
    const TableState& table = tables_[spec->id];
    for (auto at = view(*spec).rows.Seek(""); at.valid(); at.Next()) {
      const Change change{spec, Row(), at.row(), at.row().revision()};
      for (const Observer& observer : table.applied_observers) observer(change);
      Retire(change);
    }
  }
}

Row Database::Write(const TableSpec& table, absl::string_view key, const Row& row) {
  GCS_CHECK(tables_[table.id].spec == &table);
  RowTree& rows = views_[table].rows;
  Row previous = row ? rows.Put(row) : rows.Erase(key);
  weight_ += Weight(row) - Weight(previous);
  std::vector<IndexEdit>& edits = tables_[table.id].index_edits;
  const auto edit = [&](absl::string_view index_key, bool adds) {
    entry_.assign(index_key.data(), index_key.size()).append(key.data(), key.size());
    edits.push_back({Row(entry_, 0), adds});
  };
  ForEachIndexKeyOnlyIn(table, previous, row,
                        [&](auto index_key) { edit(index_key, /*adds=*/false); });
  ForEachIndexKeyOnlyIn(table, row, previous,
                        [&](auto index_key) { edit(index_key, /*adds=*/true); });
  if (edits.size() >= kIndexEditsInARun) EditIndex(table);
  return previous;
}

void Database::EditIndex(const TableSpec& table) const {
  std::vector<IndexEdit>& edits = tables_[table.id].index_edits;
  RowTree& index = views_[table].index;
  if (edits.size() >= kIndexEditsInARun) {
    absl::InlinedVector<absl::string_view, 2 * kIndexEditsInARun> keys;
    for (const IndexEdit& edit : edits) keys.push_back(edit.entry.key());
    index.Warm(keys);
  }
  for (auto& [entry, adds] : edits) adds ? index.Put(std::move(entry)) : index.Erase(entry.key());
  edits.clear();
}

const View& Database::view(const TableSpec& table) const {
  EditIndex(table);
  return views_[table];
}

void Database::ForEach(const Selector& selector, absl::FunctionRef<void(const Row&)> visit) const {
  view(*selector.table).Scan(selector, "", [&](const Row& row, absl::string_view /*position*/) {
    if (selector.Matches(row)) visit(row);
    return true;
  });
}

const Views& Database::views() const {
  for (const TableSpec* table : specs_) EditIndex(*table);
  return views_;
}

void Database::Commit(std::vector<Change>& changes) {
  if (changes.front().revision > applied_ + 1) jumps_[changes.front().revision] = applied_;
  applied_ = changes.front().revision;
  bool joins_previous = group_ != nullptr && !group_->empty();
  for (Change& change : changes) {
    TableState& table = tables_[change.table->id];
    table.changed_at = applied_;
    change.origin = origin_;
    if (!change.after) table.erased_rows[change.key()] = applied_;
    ForEachIndexKeyOnlyIn(*change.table, change.before, change.after,
                          [&](auto index_key) { table.erased_index_keys[index_key] = applied_; });
    for (const Observer& observer : table.applied_observers) observer(change);
    if (group_ != nullptr) {
      ++group_->writes_;
      group_->bytes_ += change.after.bytes();
    }
    pending_bytes_ += PendingBytes(change);
    pending_.push_back({std::move(change), std::exchange(joins_previous, true)});
  }
  changes.clear();
  if (on_commit_) on_commit_();
}

void Database::MarkDurable(Revision revision) {
  GCS_CHECK(durable_ <= revision && revision <= applied_);
  durable_ = revision;
  for (; !pending_.empty() && pending_.front().change.revision <= revision; pending_.pop_front()) {
    pending_bytes_ -= PendingBytes(pending_.front().change);
    Retire(pending_.front().change);
  }
  while (!waiters_.empty() && waiters_.begin()->first <= revision) {
    waiters_.extract(waiters_.begin()).mapped()();
  }
}

void Database::Retire(const Change& change) {
  TableState& table = tables_[change.table->id];
  const auto forget = [&](Erasures& erasures, absl::string_view key) {
    const auto found = erasures.find(key);
    if (found != erasures.end() && found->second <= durable_) erasures.erase(found);
  };
  if (!change.after) forget(table.erased_rows, change.key());
  if (!table.erased_index_keys.empty()) {
    for (const absl::string_view index_key : change.before.index_keys())
      forget(table.erased_index_keys, index_key);
  }
  table.size.rows += (change.after ? 1 : 0) - (change.before ? 1 : 0);
  table.size.bytes += change.after.bytes() - change.before.bytes();
  for (const Observer& observer : table.durable_observers) observer(change);
}

void Database::WhenDurable(Revision revision, Work work) {
  GCS_CHECK(revision > durable_);
  waiters_.emplace(revision, std::move(work));
}

}  // namespace gcs::state
