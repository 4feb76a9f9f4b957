#pragma once

#include <deque>
#include <optional>

#include "server/state/snapshot.h"
#include "storage/history/file.h"

namespace gcs::history {

// The tables at one instant, from which a snapshot is written.
struct Image {
  state::Snapshot durable;
  state::Snapshot soft;
};

// A frame of changes on its way to the archive. It ends between two transactions.
struct Piece {
  // With its times, its revisions and its marks. The uploader fills in the rest.
  File file{};
  std::string entries{};
  // If set, the tables as they were just before it.
  std::optional<Image> image{};
};

// How a new leader's changes follow on from the history as it finds it.
struct Handover {
  // `last` is the history's last file. `followed` are the changes that the server has seen before
  // it began to lead at `revision`.
  Handover(const std::optional<File>& last, uint64_t lineage, std::deque<Piece> followed,
           Revision revision);

  // For its first piece, and for those below.
  Break start = Break::kNewCluster;
  // The changes that its predecessor has stored and not archived.
  std::deque<Piece> missing;
};

}  // namespace gcs::history
