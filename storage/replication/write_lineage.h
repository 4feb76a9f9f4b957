#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "storage/replication/shared_store.h"

namespace gcs::storage {

// Which leader wrote each range of this server's revisions, and the latest batches. After the store
// has lost writes, this tells one that is merely behind, which we repair from those batches, from
// one that another leader has written to, which we must not touch. It belongs to the replica's
// strand.
class WriteLineage {
 public:
  // For a server that is about to load the store.
  explicit WriteLineage(const Head& head = {});

  // The entry must start at position().
  void Add(LogEntry entry);

  const Position& position() const { return position_; }
  // As in Claim.
  const std::vector<Position>& writers() const { return writers_; }
  // Whether the records have been in that state, or are now.
  bool Includes(const Position& position) const;
  // The entries that lead from there to position(), unless some are no longer kept.
  std::optional<std::vector<LogEntry>> Since(const Position& position) const;

 private:
  void MoveTo(const Position& position);

  Position position_;
  std::vector<Position> writers_;
  std::deque<LogEntry> recent_;
  size_t recent_bytes_ = 0;
};

}  // namespace gcs::storage
