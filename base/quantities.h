#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

// Amounts as people write them. A space may come before the unit.
namespace gcs {

// Such as "1048576", "64MiB", "1.5 GB" or Kubernetes's "8Gi". K, M, G and T count in thousands,
// and with an i in 1024s.
std::optional<uint64_t> ParseBytes(absl::string_view text);

// Such as "500ms", "10 s", "5min", "1h30m" or "1d". It is finite, and not negative.
std::optional<absl::Duration> ParseSpan(absl::string_view text);

// Such as 42s, 5m12s, 3h5m or 12d3h.
std::string FormatAge(absl::Duration age);
// The same, but with 350ms or 4.2s for one that is short.
std::string FormatSpan(absl::Duration span);

// A resource's quantity for people, with a unit if it is memory.
std::string FormatResource(absl::string_view name, double quantity);

}  // namespace gcs
