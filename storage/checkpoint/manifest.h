#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "storage/batch.h"

namespace gcs::checkpoint {

// Describes a checkpoint's data. It is written last, so a checkpoint exists once this does.
struct Manifest {
  // FAILED_PRECONDITION for a newer format, and DATA_LOSS for any damage.
  static absl::StatusOr<Manifest> Decode(absl::string_view text);
  std::string Encode() const;

  std::string name{};  // That of its folder, and not stored.
  std::string cluster_id{};
  Revision revision = 0;
  absl::Time time{};
  // Whether its server had stopped, and so acknowledged nothing after it.
  bool is_final = false;
  uint64_t records = 0;
  // These two are of the data as it is stored.
  uint64_t size = 0;
  std::string sha256{};
};

}  // namespace gcs::checkpoint
