#pragma once

#include <string>

#include "server/http/window.h"

// What the status page asks for, as JSON. Its shape is the page's own business.
namespace gcs::http {

absl::StatusOr<std::string> Overview(Window& window);

struct RecordQuery {
  std::string table;
  // Each may be empty.
  std::string state;
  std::string search;
  std::string after;
};
// One page, within a bounded search. So it may be short and yet not be the last.
absl::StatusOr<std::string> Records(Window& window, const RecordQuery& query);

// The newest changes since the position that an earlier answer gave.
absl::StatusOr<std::string> Changes(Window& window, uint64_t from);

}  // namespace gcs::http
