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
    absl::string_view note{};                // Of an erase.
  };

  // The value is `head` followed by `tail`.
  void Put(absl::string_view key, absl::string_view head, absl::string_view tail = {}) {
    entries_.push_back({data_.size(), key.size(), head.size() + tail.size()});
    for (const absl::string_view part : {key, head, tail}) data_.append(part.data(), part.size());
  }

  // An absent key is ignored. The note is not stored, but reaches the servers that follow.
  void Erase(absl::string_view key, absl::string_view note = {}) {
    Put(key, note);
    entries_.back().erases = true;
  }

  size_t size() const { return entries_.size(); }
  size_t bytes() const { return data_.size(); }

  Write operator[](size_t i) const {
    const Entry& entry = entries_[i];
    const absl::string_view key(data_.data() + entry.offset, entry.key_size);
    const absl::string_view rest(key.data() + key.size(), entry.value_size);
    return entry.erases ? Write{key, std::nullopt, rest} : Write{key, rest};
  }

  // The store's revision after this batch. It must be higher than the previous batch's.
  Revision revision = 0;

 private:
  struct Entry {
    size_t offset;
    size_t key_size;
    size_t value_size;
    bool erases = false;
  };

  std::string data_;
  std::vector<Entry> entries_;
};

}  // namespace storage
}  // namespace gcs
