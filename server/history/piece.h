#pragma once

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

}  // namespace gcs::history
