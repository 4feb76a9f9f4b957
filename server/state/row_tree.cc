#include "server/state/row_tree.h"

#include <algorithm>
#include <iterator>
#include <vector>

#include "absl/strings/match.h"
#include "server/state/sorted_run.h"

namespace gcs::state {
namespace {

// A node is one wider just before it splits.
constexpr size_t kMaxWidth = SortedRun::kCapacity - 1;
// A node below this width joins a neighbour, if that has room.
constexpr size_t kMinWidth = kMaxWidth / 4;

constexpr size_t kReadAhead = 4;

// The shortest key above `low` and not above `high`.
Row Separator(absl::string_view low, absl::string_view high) {
  const auto shared = std::ranges::mismatch(low, high).in2 - high.begin();
  return {high.substr(0, shared + 1), 0};
}

}  // namespace

struct RowTree::Node {
  bool is_leaf() const { return children.empty(); }
  size_t width() const { return is_leaf() ? rows.size() : children.size(); }
  const Node& child(size_t position) const { return *children[position].root_; }
  auto ChildAt(size_t position) { return children.begin() + static_cast<ptrdiff_t>(position); }

  // For a node that is no leaf.
  static size_t ChildAfter(SortedRun::Place place) {
    return place.position + (place.found ? 1 : 0);
  }

  // Sets `is_last` to whether the row went to the end of this node.
  Row Put(Row row, bool& is_last) {
    const SortedRun::Place place = rows.Locate(row.key());
    if (is_leaf()) {
      is_last = place.position == rows.size();
      if (place.found) return rows.Replace(place.position, std::move(row));
      rows.Insert(place.position, std::move(row));
      return {};
    }
    const size_t position = ChildAfter(place);
    Row previous = children[position].Own().Put(std::move(row), is_last);
    SplitIfWide(position, is_last);
    is_last = is_last && position + 2 >= children.size();
    return previous;
  }

  Row Erase(absl::string_view key) {
    const SortedRun::Place place = rows.Locate(key);
    if (is_leaf()) return place.found ? rows.Remove(place.position) : Row();
    const size_t position = ChildAfter(place);
    Row previous = children[position].Own().Erase(key);
    if (child(position).width() < kMinWidth && children.size() > 1) {
      JoinWithNext(position == 0 ? 0 : position - 1);
    }
    return previous;
  }

  // Keys that come in order would leave the nodes half empty, so those are split near their end.
  void SplitIfWide(size_t position, bool grows_at_end) {
    if (child(position).width() <= kMaxWidth) return;
    Node& left = children[position].Own();
    const size_t kept = grows_at_end ? kMaxWidth - 2 : left.width() / 2;
    RowTree branch;
    Node& right = branch.Own();
    left.rows.MoveTail(kept, right.rows);
    if (left.is_leaf()) {
      rows.Insert(position, Separator(left.rows.back().key(), right.rows[0].key()));
    } else {
      std::move(left.ChildAt(kept), left.children.end(), std::back_inserter(right.children));
      left.children.resize(kept);
      rows.Insert(position, left.rows.Remove(kept - 1));
    }
    children.insert(ChildAt(position + 1), std::move(branch));
  }

  void JoinWithNext(size_t position) {
    if (child(position).width() + child(position + 1).width() > kMaxWidth) return;
    Node& left = children[position].Own();
    Node& right = children[position + 1].Own();
    Row separator = rows.Remove(position);
    if (!left.is_leaf()) left.rows.Insert(left.rows.size(), std::move(separator));
    right.rows.MoveTail(0, left.rows);
    std::ranges::move(right.children, std::back_inserter(left.children));
    children.erase(ChildAt(position + 1));
  }

  // Null if there is none.
  const Row* LastBefore(absl::string_view key) const {
    const size_t position = rows.Locate(key).position;
    if (is_leaf()) return position == 0 ? nullptr : &rows[position - 1];
    for (size_t left = position + 1; left > 0; --left) {
      if (const Row* found = child(left - 1).LastBefore(key)) return found;
    }
    return nullptr;
  }

  // The flags say whether the bounds of this node's keys are known to have the prefix.
  size_t Count(absl::string_view prefix, bool low_has_it, bool high_has_it) const {
    const bool is_within = low_has_it && high_has_it;
    const size_t first = low_has_it ? 0 : rows.Locate(prefix).position;
    size_t end = high_has_it ? rows.size() : first;
    while (end < rows.size() && absl::StartsWith(rows[end].key(), prefix)) ++end;
    if (is_leaf()) return end - first;
    size_t count = 0;
    for (size_t position = first; position <= end; ++position) {
      if (is_within && position < end) __builtin_prefetch(&child(position + 1));
      count += child(position).Count(prefix, low_has_it || position > first,
                                     high_has_it || position < end);
    }
    return count;
  }

  std::atomic<uint32_t> references = 1;
  std::vector<RowTree> children;
  // In any node but a leaf they are only keys, which separate the children:
  // keys under children[i] < rows[i] <= keys under children[i + 1].
  SortedRun rows;
};

RowTree::RowTree(const RowTree& other) : root_(other.root_) {
  if (root_ != nullptr) root_->references.fetch_add(1, std::memory_order_relaxed);
}

void RowTree::Release() {
  if (root_->references.fetch_sub(1, std::memory_order_acq_rel) == 1) delete root_;
}

RowTree::Node& RowTree::Own() {
  if (root_ == nullptr) {
    root_ = new Node();
  } else if (root_->references.load(std::memory_order_acquire) > 1) {
    RowTree shared = std::move(*this);
    root_ = new Node{1, shared.root_->children, shared.root_->rows};
  }
  return *root_;
}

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
      if (position + kReadAhead < node->rows.size()) node->rows[position + kReadAhead].Prefetch();
      return;
    } else {
      path_.push_back({&node->child(position), 0});
    }
  }
}

const Row& RowTree::Find(absl::string_view key) const {
  static const Row kAbsent;
  for (const Node* node = root_; node != nullptr;) {
    const SortedRun::Place place = node->rows.Locate(key);
    if (node->is_leaf()) return place.found ? node->rows[place.position] : kAbsent;
    node = &node->child(Node::ChildAfter(place));
  }
  return kAbsent;
}

const Row& RowTree::FindBefore(absl::string_view key) const {
  static const Row kAbsent;
  const Row* found = root_ == nullptr ? nullptr : root_->LastBefore(key);
  return found == nullptr ? kAbsent : *found;
}

RowTree::Iterator RowTree::Seek(absl::string_view key) const {
  Iterator iterator;
  const Node* node = root_;
  if (node == nullptr) return iterator;
  while (!node->is_leaf()) {
    const size_t position = Node::ChildAfter(node->rows.Locate(key));
    iterator.path_.push_back({node, position});
    node = &node->child(position);
  }
  iterator.path_.push_back({node, node->rows.Locate(key).position});
  iterator.Settle();
  return iterator;
}

size_t RowTree::CountPrefix(absl::string_view prefix) const {
  return root_ == nullptr ? 0 : root_->Count(prefix, prefix.empty(), prefix.empty());
}

void RowTree::Warm(absl::Span<const absl::string_view> keys) const {
  // A tree of two levels stays in the cache.
  if (root_ == nullptr || root_->is_leaf() || root_->child(0).is_leaf()) return;
  absl::InlinedVector<const Node*, 32> nodes(keys.size(), root_);
  for (const Node* level = root_; !level->is_leaf(); level = &level->child(0)) {
    for (size_t i = 0; i < keys.size(); ++i) {
      nodes[i] = &nodes[i]->child(Node::ChildAfter(nodes[i]->rows.Locate(keys[i])));
      __builtin_prefetch(nodes[i]);
      if (level != root_) nodes[i]->rows.Prefetch();
    }
  }
  for (size_t i = 0; i < keys.size(); ++i) nodes[i]->rows.PrefetchRow(keys[i]);
}

Row RowTree::Put(Row row) {
  bool is_last = false;
  Row previous = Own().Put(std::move(row), is_last);
  if (root_->width() > kMaxWidth) {
    RowTree below = std::move(*this);
    Own().children.push_back(std::move(below));
    root_->SplitIfWide(0, is_last);
  }
  return previous;
}

Row RowTree::Erase(absl::string_view key) {
  if (root_ == nullptr) return {};
  Row previous = Own().Erase(key);
  if (root_->children.size() == 1) *this = root_->children.front();
  return previous;
}

}  // namespace gcs::state
