#pragma once

#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "server/state/row.h"

namespace gcs::state {

// Rows in the order of their keys: a B+ tree whose nodes are copied on write. Copying the tree
// takes constant time and gives a view that later changes do not touch. Any thread may read,
// copy and destroy such a view.
class RowTree {
  struct Node;

 public:
  // Walks forward. Changing the tree that it came from invalidates it.
  class Iterator {
   public:
    bool valid() const { return !path_.empty(); }
    const Row& row() const;
    void Next();

   private:
    friend class RowTree;
    struct Step {
      const Node* node;
      size_t position;
    };

    // Moves from a position past the end of a node to the next row.
    void Settle();

    absl::InlinedVector<Step, 8> path_;
  };

  RowTree() = default;
  RowTree(const RowTree& other);
  RowTree(RowTree&& other) noexcept : root_(std::exchange(other.root_, nullptr)) {}
  RowTree& operator=(RowTree other) noexcept {
    std::swap(root_, other.root_);
    return *this;
  }
  ~RowTree() {
    if (root_ != nullptr) Release();
  }

  // The result is empty if the key is absent, and lasts until the tree changes.
  const Row& Find(absl::string_view key) const;
  // The first row whose key is not below `key`.
  Iterator Seek(absl::string_view key) const;
  // As Find, for the last row whose key is below `key`.
  const Row& FindBefore(absl::string_view key) const;
  // Costs a step for each leaf, not for each row.
  size_t CountPrefix(absl::string_view prefix) const;

  // Brings the places of these keys into the cache. In a large tree each is a wait for memory, and
  // this way the waits overlap.
  void Warm(absl::Span<const absl::string_view> keys) const;

  // These return the row that had the key before, if any.
  Row Put(Row row);
  Row Erase(absl::string_view key);

 private:
  // The root, made safe to change: it is copied if a view shares it, and made if there is none.
  Node& Own();
  void Release();

  Node* root_ = nullptr;  // Counted.
};

}  // namespace gcs::state
