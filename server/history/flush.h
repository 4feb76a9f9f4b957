#pragma once

#include <cstdint>
#include <functional>
#include <optional>

namespace gcs::history {

// What a leader's Recorder has handed over, so that its Reader can show the present too.
struct Flush {
  uint64_t history_id = 0;
  // Blocks until that can be read, or for a few seconds. Returns whether the history is whole up
  // to the flush. Any thread may call it.
  std::function<bool()> await;
};

// Gives nothing unless the server leads.
using Flusher = std::function<std::optional<Flush>()>;

}  // namespace gcs::history
