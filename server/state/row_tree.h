#pragma once

#include <memory>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "server/state/row.h"

namespace gcs::state {

// Rows in the order of their keys: a B+ tree whose nodes are copied on write. Copying the tree
// takes constant time and gives a view that later changes do not touch. Another thread may read
// such a copy, but must hand it back to be destroyed.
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

  // The result is empty if the key is absent, and lasts until the tree changes.
  const Row& Find(absl::string_view key) const;
  // The first row whose key is not below `key`.
  Iterator Seek(absl::string_view key) const;
  // Costs a step for each leaf, not for each row.
  size_t CountPrefix(absl::string_view prefix) const;

  // These return the row that had the key before, if any.
  Row Put(Row row);
  Row Erase(absl::string_view key);

  // Destroys the last of the trees, but leaves its branches in its place. So a large one can be
  // freed a node at a time.
  static void DismantleLast(std::vector<RowTree>& trees);

 private:
  std::shared_ptr<Node> root_;
};

}  // namespace gcs::state
