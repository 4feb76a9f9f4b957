#include "server/state/row_tree.h"

#include <algorithm>
#include <iterator>
#include <vector>

#include "absl/strings/match.h"

namespace gcs::state {
namespace {

constexpr size_t kMaxWidth = 64;
// A node below this width joins a neighbour.
constexpr size_t kMinWidth = kMaxWidth / 4;

template <typename T>
auto At(std::vector<T>& items, size_t position) {
  return items.begin() + static_cast<ptrdiff_t>(position);
}

// Moves what `from` has at `start` and after to the end of `to`.
template <typename T>
void MoveTail(std::vector<T>& from, size_t start, std::vector<T>& to) {
  to.insert(to.end(), std::make_move_iterator(At(from, start)),
            std::make_move_iterator(from.end()));
  from.resize(start);
}

// The shortest key above `low` and not above `high`.
std::string Separator(absl::string_view low, absl::string_view high) {
  const auto shared = std::ranges::mismatch(low, high).in2 - high.begin();
  return std::string(high.substr(0, shared + 1));
}

}  // namespace

struct RowTree::Node {
  // Makes `node` safe to change, by copying it if a view shares it.
  static Node& Own(std::shared_ptr<Node>& node) {
    if (node.use_count() > 1) node = std::make_shared<Node>(*node);
    return *node;
  }

  bool is_leaf() const { return children.empty(); }
  size_t width() const { return is_leaf() ? rows.size() : children.size(); }

  size_t ChildFor(absl::string_view key) const {
    return std::upper_bound(separators.begin(), separators.end(), key,
                            std::less<absl::string_view>()) -
           separators.begin();
  }

  size_t FirstRowFrom(absl::string_view key) const {
    return std::ranges::lower_bound(rows, key, {}, &Row::key) - rows.begin();
  }

  bool HasAt(size_t position, absl::string_view key) const {
    return position < rows.size() && rows[position].key() == key;
  }

  Row Put(Row row) {
    if (is_leaf()) {
      const size_t position = FirstRowFrom(row.key());
      if (HasAt(position, row.key())) return std::exchange(rows[position], std::move(row));
      rows.insert(At(rows, position), std::move(row));
      return {};
    }
    const size_t child = ChildFor(row.key());
    Row previous = Own(children[child]).Put(std::move(row));
    SplitIfWide(child);
    return previous;
  }

  Row Erase(absl::string_view key) {
    if (is_leaf()) {
      const size_t position = FirstRowFrom(key);
      if (!HasAt(position, key)) return {};
      Row previous = std::move(rows[position]);
      rows.erase(At(rows, position));
      return previous;
    }
    const size_t child = ChildFor(key);
    Row previous = Own(children[child]).Erase(key);
    if (children[child]->width() < kMinWidth) JoinWithNext(child == 0 ? 0 : child - 1);
    return previous;
  }

  // The child must be owned.
  void SplitIfWide(size_t child) {
    Node& left = *children[child];
    if (left.width() <= kMaxWidth) return;
    const size_t half = left.width() / 2;
    auto right = std::make_shared<Node>();
    std::string separator;
    if (left.is_leaf()) {
      MoveTail(left.rows, half, right->rows);
      left.rows.shrink_to_fit();
      separator = Separator(left.rows.back().key(), right->rows.front().key());
    } else {
      MoveTail(left.children, half, right->children);
      MoveTail(left.separators, half, right->separators);
      separator = std::move(left.separators.back());
      left.separators.pop_back();
    }
    separators.insert(At(separators, child), std::move(separator));
    children.insert(At(children, child + 1), std::move(right));
  }

  void JoinWithNext(size_t child) {
    Node& left = Own(children[child]);
    Node& right = Own(children[child + 1]);
    if (!left.is_leaf()) left.separators.push_back(std::move(separators[child]));
    MoveTail(right.rows, 0, left.rows);
    MoveTail(right.separators, 0, left.separators);
    MoveTail(right.children, 0, left.children);
    separators.erase(At(separators, child));
    children.erase(At(children, child + 1));
    SplitIfWide(child);
  }

  std::vector<Row> rows;  // In a leaf.
  // In any other node. Keys under children[i] < separators[i] <= keys under children[i + 1].
  std::vector<std::shared_ptr<Node>> children;
  std::vector<std::string> separators;
};

const Row& RowTree::Iterator::row() const { return path_.back().node->rows[path_.back().position]; }

void RowTree::Iterator::Next() {
  ++path_.back().position;
  Settle();
}

void RowTree::Iterator::Settle() {
  while (!path_.empty()) {
    const auto [node, position] = path_.back();
    if (position >= node->width()) {
      path_.pop_back();
      if (!path_.empty()) ++path_.back().position;
    } else if (node->is_leaf()) {
      return;
    } else {
      path_.push_back({node->children[position].get(), 0});
    }
  }
}

const Row& RowTree::Find(absl::string_view key) const {
  static const Row kAbsent;
  const Node* node = root_.get();
  if (node == nullptr) return kAbsent;
  while (!node->is_leaf()) node = node->children[node->ChildFor(key)].get();
  const size_t position = node->FirstRowFrom(key);
  return node->HasAt(position, key) ? node->rows[position] : kAbsent;
}

RowTree::Iterator RowTree::Seek(absl::string_view key) const {
  Iterator iterator;
  const Node* node = root_.get();
  if (node == nullptr) return iterator;
  while (!node->is_leaf()) {
    const size_t child = node->ChildFor(key);
    iterator.path_.push_back({node, child});
    node = node->children[child].get();
  }
  iterator.path_.push_back({node, node->FirstRowFrom(key)});
  iterator.Settle();
  return iterator;
}

size_t RowTree::CountPrefix(absl::string_view prefix) const {
  size_t count = 0;
  for (Iterator at = Seek(prefix); at.valid() && absl::StartsWith(at.row().key(), prefix);
       at.Next()) {
    auto& [leaf, position] = at.path_.back();
    if (absl::StartsWith(leaf->rows.back().key(), prefix)) {
      count += leaf->rows.size() - 1 - std::exchange(position, leaf->rows.size() - 1);
    }
    ++count;
  }
  return count;
}

Row RowTree::Put(Row row) {
  if (!root_) root_ = std::make_shared<Node>();
  Row previous = Node::Own(root_).Put(std::move(row));
  if (root_->width() > kMaxWidth) {
    auto above = std::make_shared<Node>();
    above->children.push_back(std::move(root_));
    above->SplitIfWide(0);
    root_ = std::move(above);
  }
  return previous;
}

Row RowTree::Erase(absl::string_view key) {
  if (!root_) return {};
  Row previous = Node::Own(root_).Erase(key);
  if (root_->children.size() == 1) root_ = std::shared_ptr(root_->children.front());
  return previous;
}

}  // namespace gcs::state
