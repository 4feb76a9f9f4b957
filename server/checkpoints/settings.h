#pragma once

#include <optional>

#include "absl/time/time.h"
#include "gcs/v1/common.pb.h"
#include "storage/blob/url.h"

namespace gcs::checkpoints {

struct Settings {
  std::optional<blob::Url> to;
  absl::Duration every = absl::Minutes(5);
  uint64_t keep = 10;

  // Where checkpoints or a history are, or one checkpoint.
  std::optional<blob::Url> restore_from;
  // Only for a history.
  std::optional<v1::Instant> restore_at;
  bool keeps_identity = false;
};

}  // namespace gcs::checkpoints
