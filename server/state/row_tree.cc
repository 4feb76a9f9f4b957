#include "server/state/row_tree.h"

#include <algorithm>
#include <iterator>
#include <vector>

#include "absl/strings/match.h"
#include "server/state/sorted_run.h"

namespace gcs::state {
namespace {

// A node is one wider just before it splits, and its vectors should not have to grow for that.
constexpr size_t kMaxWidth = 63;
// A node below this width joins a neighbour.
constexpr size_t kMinWidth = kMaxWidth / 4;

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
    const auto [position, found] = separators.Locate(key);
    return found ? position + 1 : position;
  }

  auto ChildAt(size_t child) { return children.begin() + static_cast<ptrdiff_t>(child); }

  Row Put(Row row) {
    if (is_leaf()) {
      const auto [position, found] = rows.Locate(row.key());
      if (found) return rows.Replace(position, std::move(row));
      rows.Insert(position, std::move(row));
      return {};
    }
    const size_t child = ChildFor(row.key());
    Row previous = Own(children[child]).Put(std::move(row));
    SplitIfWide(child);
    return previous;
  }

  Row Erase(absl::string_view key) {
    if (is_leaf()) {
      const auto [position, found] = rows.Locate(key);
      return found ? rows.Remove(position) : Row();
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
    if (left.is_leaf()) {
      left.rows.MoveTail(half, right->rows);
      separators.Insert(child, Separator(left.rows.back().key(), right->rows[0].key()));
    } else {
      std::move(left.ChildAt(half), left.children.end(), std::back_inserter(right->children));
      left.children.resize(half);
      left.separators.MoveTail(half, right->separators);
      separators.Insert(child, left.separators.Remove(half - 1));
    }
    children.insert(ChildAt(child + 1), std::move(right));
  }

  void JoinWithNext(size_t child) {
    Node& left = Own(children[child]);
    Node& right = Own(children[child + 1]);
    std::string separator = separators.Remove(child);
    if (!left.is_leaf()) left.separators.Insert(left.separators.size(), std::move(separator));
    right.rows.MoveTail(0, left.rows);
    right.separators.MoveTail(0, left.separators);
    std::ranges::move(right.children, std::back_inserter(left.children));
    children.erase(ChildAt(child + 1));
    SplitIfWide(child);
  }

  SortedRun<Row> rows;  // In a leaf.
  // In any other node. Keys under children[i] < separators[i] <= keys under children[i + 1].
  std::vector<std::shared_ptr<Node>> children;
  SortedRun<std::string> separators;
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
  const auto [position, found] = node->rows.Locate(key);
  return found ? node->rows[position] : kAbsent;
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
  iterator.path_.push_back({node, node->rows.Locate(key).position});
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

void RowTree::DismantleLast(std::vector<RowTree>& trees) {
  const std::shared_ptr<Node> root = std::move(trees.back().root_);
  trees.pop_back();
  if (root.use_count() != 1) return;
  for (std::shared_ptr<Node>& child : root->children) trees.emplace_back().root_ = std::move(child);
}

}  // namespace gcs::state
