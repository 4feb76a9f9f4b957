#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace gcs {

// Counts whole numbers in buckets that double in size. It is cheap enough for every call, and for
// one thread only.
struct Histogram {
  static constexpr size_t kBuckets = 26;

  // The greatest number in a bucket. The last one also takes all above.
  static constexpr uint64_t Bound(size_t bucket) { return uint64_t{1} << bucket; }

  void Add(int64_t number) {
    const auto above_one = static_cast<uint64_t>(std::max<int64_t>(number - 1, 0));
    ++counts[std::min<size_t>(std::bit_width(above_one), kBuckets - 1)];
    sum += number;
  }

  std::array<uint64_t, kBuckets> counts{};
  int64_t sum = 0;
};

}  // namespace gcs
