#pragma once

#include <deque>

#include "server/history/piece.h"

namespace gcs::history {

// How a new leader's changes follow on from the history as it finds it.
struct Handover {
  // `last` is the history's last file. `followed` are the changes that the server has seen before
  // it began to lead at `revision`.
  Handover(const std::optional<File>& last, uint64_t history_id, std::deque<Piece> followed,
           Revision revision);

  // For its first piece, and for those below.
  Break start = Break::kNewCluster;
  // The changes that its predecessor has stored and not archived.
  std::deque<Piece> missing;
};

}  // namespace gcs::history
