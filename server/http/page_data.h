#pragma once

#include <string>

#include "server/http/loop_inspector.h"

// What the status page asks for, as JSON. Its shape is the page's own business.
namespace gcs::http {

absl::StatusOr<std::string> Overview(LoopInspector& inspector);

struct RecordQuery {
  std::string table;
  // Each may be empty.
  std::string state;
  std::string search;
  std::string after;
};
// One page, within a bounded search. So it may be short and yet not be the last.
absl::StatusOr<std::string> Records(LoopInspector& inspector, const RecordQuery& query);

// The newest changes since the position that an earlier answer gave.
absl::StatusOr<std::string> Changes(LoopInspector& inspector, uint64_t from);

}  // namespace gcs::http
