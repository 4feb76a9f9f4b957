#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/limits.h"

namespace gcs {

// Numbers the transactions of a store. It starts at 1, rises, and may skip.
using Revision = uint64_t;

namespace storage {

// The version of everything that is stored: the backends' layouts, the tables and their records.
inline constexpr int kFormatVersion = 1;

// Some managed Redis services take fewer than 4,000 arguments in a command.
inline constexpr size_t kMaxBatchWrites = 1900;
// A batch takes no further transaction once it has this size.
inline constexpr size_t kBatchBytes = 4 * kMiB;

// Writes that take effect together, in the order in which they were added.
class Batch {
 public:
  struct Write {
    absl::string_view key;
    std::optional<absl::string_view> value;  // Absent for an erase.
  };

  // The value is `head` followed by `tail`.
  void Put(absl::string_view key, absl::string_view head, absl::string_view tail = {}) {
    entries_.push_back({data_.size(), key.size(), head.size() + tail.size()});
    for (const absl::string_view part : {key, head, tail}) data_.append(part.data(), part.size());
  }

  // An absent key is ignored.
  void Erase(absl::string_view key) {
    Put(key, {});
    entries_.back().value_size = kErased;
  }

  size_t size() const { return entries_.size(); }
  size_t bytes() const { return data_.size(); }

  Write operator[](size_t i) const {
    const Entry& entry = entries_[i];
    const char* key = data_.data() + entry.offset;
    Write write{{key, entry.key_size}, std::nullopt};
    if (entry.value_size != kErased) write.value.emplace(key + entry.key_size, entry.value_size);
    return write;
  }

  // The store's revision after this batch. It must be higher than the previous batch's.
  Revision revision = 0;

 private:
  static constexpr size_t kErased = SIZE_MAX;

  struct Entry {
    size_t offset;
    size_t key_size;
    size_t value_size;
  };

  std::string data_;
  std::vector<Entry> entries_;
};

}  // namespace storage
}  // namespace gcs
