#pragma once

#include <array>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/state/row_tree.h"
#include "server/state/table.h"

namespace gcs::state {

// Picks rows of one table, for a listing or a subscription.
struct Selector {
  // Narrows it to rows that have this index key. An empty value leaves it as it is. The first index
  // key decides which index is walked, so start with the rarest.
  Selector& Where(Index index, absl::string_view value);
  // Narrows it to one key. An empty key leaves it as it is.
  Selector& Only(absl::string_view key);

  bool Matches(const Row& row) const;

  bool uses_index() const {
    return !exact && !index_keys.empty() && table->Builds(IndexOf(index_keys.front()));
  }
  // What the positions of a scan start with.
  absl::string_view range() const { return uses_index() ? index_keys.front() : prefix; }

  const TableSpec* table;
  std::string prefix{};
  bool exact = false;  // Whether `prefix` is the whole key.
  std::vector<std::string> index_keys{};
};

// A table's rows and indexes at one instant. Copying it takes constant time.
struct View {
  // Returns whether to go on. Scanning again after `position` continues with the next row.
  using Visitor = absl::FunctionRef<bool(const Row& row, absl::string_view position)>;

  // Visits the rows in the selector's range that come after position `after`, in order. They need
  // not match its other index keys, so that the visitor can bound the work. It must not change the
  // view. Returns whether the end of the range was reached.
  bool Scan(const Selector& selector, absl::string_view after, Visitor visit) const;
  // The one row that Scan would visit first, or an empty one. Moves `position` to it. This way the
  // view may change between rows.
  Row Next(const Selector& selector, std::string& position) const;

  RowTree rows;
  // An empty row for each index key of each row. Its key is the index key followed by that row's
  // key.
  RowTree index;
};

// Every table at one instant. Copying it takes constant time, and any thread may use the copy.
class Views {
 public:
  const View& operator[](const TableSpec& table) const { return views_[table.id]; }
  View& operator[](const TableSpec& table) { return views_[table.id]; }

  const Row& Find(const TableSpec& table, absl::string_view key) const {
    return views_[table.id].rows.Find(key);
  }

 private:
  std::array<View, kMaxTables> views_;
};

}  // namespace gcs::state
