#include "server/state/transaction.h"

#include "absl/strings/match.h"
#include "base/status.h"

namespace gcs::state {

Transaction::Transaction(Database& database)
    : database_(database), revision_(database.next_revision()) {
  GCS_CHECK(!std::exchange(database.in_transaction_, true));
}

Transaction::Transaction(Database& database, Amend) : Transaction(database) {
  GCS_CHECK(database.group_ != nullptr && !database.group_->empty());
  revision_ = database.applied_;
}

Transaction::~Transaction() {
  for (std::vector<Change>& changes = database_.changes_; !changes.empty(); changes.pop_back()) {
    const Change& change = changes.back();
    database_.Write(*change.table, change.key(), change.before);
  }
  database_.in_transaction_ = false;
}

Row Transaction::Find(const TableSpec& table, absl::string_view key) {
  const Database::TableState& state = database_.tables_[table.id];
  const Row& row = database_.views_.Find(table, key);
  if (row) {
    // Our own writes may yet be undone, and their revision then never becomes durable.
    DependOn(std::min(row.revision(), database_.applied_));
  } else if (const auto erased = state.erased_rows.find(key); erased != state.erased_rows.end()) {
    DependOn(erased->second);
  }
  return row;
}

bool Transaction::Scan(const Selector& selector, absl::string_view after, View::Visitor visit) {
  const Database::TableState& state = database_.tables_[selector.table->id];
  absl::string_view last;
  const bool ended = Peek(*selector.table).Scan(selector, after, [&](const Row& row, auto at) {
    DependOn(std::min(row.revision(), database_.applied_));
    last = at;
    return visit(row, at);
  });

  const absl::string_view range = selector.range();
  const auto& erasures = selector.uses_index() ? state.erased_index_keys : state.erased_rows;
  const absl::string_view first = selector.uses_index() ? range : std::max(range, after);
  for (auto erased = erasures.lower_bound(first); erased != erasures.end(); ++erased) {
    const absl::string_view key = erased->first;
    if (selector.exact ? key != range : !absl::StartsWith(key, range)) break;
    if (!ended && key > last) break;
    DependOn(erased->second);
  }
  return ended;
}

Row Transaction::First(const Selector& selector) {
  Row first;
  Scan(selector, "", [&](const Row& row, absl::string_view /*position*/) {
    first = row;
    return false;
  });
  return first;
}

absl::Status Transaction::PutStored(const Database::Stored& stored) {
  GCS_ASSIGN_OR_RETURN(Change change, database_.Read(stored));
  change.before = database_.Write(*change.table, stored.key, change.after);
  change.revision = revision_;
  bytes_ += change.after.bytes();
  database_.changes_.push_back(std::move(change));
  return absl::OkStatus();
}

void Transaction::Write(const TableSpec& table, absl::string_view key, Row row) {
  Row previous = database_.Write(table, key, row);
  if (!previous && !row) return;
  // The change log holds on to the previous row too.
  bytes_ += row.bytes() + (table.watchable ? previous.bytes() : 0);
  database_.changes_.push_back({&table, std::move(previous), std::move(row), revision_});
}

void Transaction::Commit() {
  if (empty()) return;
  database_.Commit(database_.changes_);
  DependOn(revision_);
}

}  // namespace gcs::state
