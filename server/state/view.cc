#include "server/state/view.h"

#include <algorithm>

#include "absl/strings/match.h"

namespace gcs::state {

Selector& Selector::Where(Index index, absl::string_view value) {
  if (!value.empty()) index_keys.push_back(IndexKey(index, value));
  return *this;
}

Selector& Selector::Only(absl::string_view key) {
  if (!key.empty()) {
    prefix = std::string(key);
    exact = true;
  }
  return *this;
}

bool Selector::Matches(const Row& row) const {
  if (!row || !(exact ? row.key() == prefix : absl::StartsWith(row.key(), prefix))) return false;
  return std::ranges::all_of(index_keys, [&](const std::string& index_key) {
    return row.HasIndexKeyStartingWith(index_key);
  });
}

bool View::Scan(const Selector& selector, absl::string_view after, Visitor visit) const {
  const absl::string_view range = selector.range();
  const RowTree& tree = selector.uses_index() ? index : rows;
  for (auto at = tree.Seek(std::max(range, after)); at.valid(); at.Next()) {
    const absl::string_view position = at.row().key();
    if (selector.exact ? position != range : !absl::StartsWith(position, range)) break;
    if (position == after) continue;
    const Row& row =
        selector.uses_index() ? rows.Find(position.substr(IndexKeySize(position))) : at.row();
    if (!visit(row, position)) return false;
  }
  return true;
}

Row View::Next(const Selector& selector, std::string& position) const {
  Row next;
  absl::string_view reached;
  Scan(selector, position, [&](const Row& row, absl::string_view at) {
    next = row;
    reached = at;
    return false;
  });
  if (next) position = std::string(reached);
  return next;
}

}  // namespace gcs::state
