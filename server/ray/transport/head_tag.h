#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace gcs::ray {

// Says that a call comes from the processes of one head. Under Ray's leader election that head's
// server puts it into their calls' metadata, so that whichever server leads can answer them as
// active or as passive.
struct HeadTag {
  static absl::StatusOr<HeadTag> Parse(absl::string_view text);
  std::string ToString() const;

  std::string node_id;
  int server_pid = 0;
};

}  // namespace gcs::ray
