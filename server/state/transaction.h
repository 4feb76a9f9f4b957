#pragma once

#include <algorithm>
#include <optional>

#include "server/state/database.h"

namespace gcs::state {

// Reads and changes a database, which allows one at a time. It sees its own writes. Unless it is
// committed, it leaves no trace.
//
// It also notes the newest revision among the rows and ranges that it read, erasures included:
// whatever is concluded from them may be shown once that revision is durable.
class Transaction {
 public:
  // Adds to the last transaction of the open Group, under the same revision.
  struct Amend {};

  explicit Transaction(Database& database);
  Transaction(Database& database, Amend);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  // The revision that its writes will have.
  Revision revision() const { return revision_; }

  // Empty if the key is absent.
  Row Find(const TableSpec& table, absl::string_view key);

  template <typename Table>
  std::optional<typename Table::Record> Get(const Table& table, absl::string_view key) {
    const Row row = Find(table, key);
    return row ? std::optional(Table::Decode(row)) : std::nullopt;
  }

  // As View::Scan. The visitor must not write.
  bool Scan(const Selector& selector, absl::string_view after, View::Visitor visit);
  // The first row of the selector's range, or an empty one.
  Row First(const Selector& selector);

  // Reads without noting it. The caller says what the answer rests on, with DependOn.
  const View& Peek(const TableSpec& table) const { return database_.view(table); }
  void DependOn(Revision revision) { depends_on_ = std::max(depends_on_, revision); }
  Revision depends_on() const { return depends_on_; }
  // A revision at which all that it has read so far held, and which may be shown along with that.
  Revision read_revision() const { return std::max(depends_on_, database_.durable()); }

  // Also sets the record's `revision` field, if it has one. Returns the encoded size.
  template <typename Table>
  size_t Put(const Table& table, absl::string_view key, typename Table::Record& record) {
    if constexpr (requires { record.set_revision(revision_); }) record.set_revision(revision_);
    record.SerializeToString(&database_.encoded_);
    database_.index_keys_.Clear();
    Table::AddIndexKeys(record, database_.index_keys_);
    Write(table, key, Row(key, revision_, database_.encoded_, database_.index_keys_.packed()));
    return database_.encoded_.size();
  }

  // For tables whose values are not messages.
  void PutBytes(const TableSpec& table, absl::string_view key, absl::string_view value) {
    Write(table, key, Row(key, revision_, value));
  }

  // For a restore: the row keeps the revision that it had.
  absl::Status PutStored(const Database::Stored& stored);

  // An absent key is ignored.
  void Erase(const TableSpec& table, absl::string_view key) { Write(table, key, Row()); }

  bool empty() const { return database_.changes_.empty(); }
  absl::Span<const Change> changes() const { return database_.changes_; }
  // Work of unbounded size stops here, and goes on in another transaction.
  bool full() const { return database_.changes_.size() >= 256 || bytes_ >= kMiB; }

  void Commit();

 private:
  void Write(const TableSpec& table, absl::string_view key, Row row);

  Database& database_;
  Revision revision_;
  Revision depends_on_ = 0;
  size_t bytes_ = 0;
};

}  // namespace gcs::state
