#pragma once

#include <optional>

#include "absl/functional/any_invocable.h"
#include "server/checkpoints/settings.h"
#include "server/state/table.h"
#include "storage/checkpoint/archive.h"

namespace gcs::checkpoints {

// The records that a restore is to bring back: a checkpoint, or an instant of a history.
struct RestoreSource {
  // For the log.
  std::string name;
  // Only its revision and number of records are set for a history.
  checkpoint::Manifest manifest;
  // Yields the records, once.
  absl::AnyInvocable<absl::Status(checkpoint::PageSink)> read;
};

// Reads all of what --restore-from names, so that damage shows before the store is touched. If the
// URL has both checkpoints and a history, it takes the later. Nothing if it has neither. It blocks.
absl::StatusOr<std::optional<RestoreSource>> FindSource(
    const Settings& settings, absl::Span<const state::TableSpec* const> tables,
    const blob::Options& options);

}  // namespace gcs::checkpoints
