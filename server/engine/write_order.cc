#include "server/engine/write_order.h"

#include "absl/strings/match.h"

namespace gcs::control {

void WriteOrder::Add(uint64_t write, absl::Span<const Subject> subjects) {
  for (const auto& [name, is_prefix] : subjects)
    (is_prefix ? prefixes_ : keys_).emplace(name, write);
}

void WriteOrder::Remove(uint64_t write, absl::Span<const Subject> subjects) {
  for (const auto& [name, is_prefix] : subjects)
    (is_prefix ? prefixes_ : keys_).erase({name, write});
}

std::optional<uint64_t> WriteOrder::FindPredecessor(uint64_t write,
                                                    absl::Span<const Subject> subjects) const {
  if (keys_.empty() && prefixes_.empty()) return std::nullopt;
  for (const auto& [name, is_prefix] : subjects) {
    for (auto at = keys_.lower_bound({name, 0}); at != keys_.end(); ++at) {
      if (is_prefix ? !absl::StartsWith(at->first, name) : at->first != name) break;
      if (at->second < write) return at->second;
      if (!is_prefix) break;
    }
    for (const auto& [prefix, other] : prefixes_) {
      const bool overlaps =
          absl::StartsWith(name, prefix) || (is_prefix && absl::StartsWith(prefix, name));
      if (overlaps && other < write) return other;
    }
  }
  return std::nullopt;
}

}  // namespace gcs::control
