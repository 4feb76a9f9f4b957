#pragma once

#include <optional>

#include "absl/time/time.h"
#include "storage/blob/url.h"

namespace gcs::checkpoints {

struct Settings {
  std::optional<blob::Url> to;
  absl::Duration every = absl::Minutes(5);
  uint64_t keep = 10;

  // Where checkpoints are, or one of them.
  std::optional<blob::Url> restore_from;
  bool keeps_identity = false;
};

}  // namespace gcs::checkpoints
