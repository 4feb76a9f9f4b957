#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace gcs::storage {

// A loss of power can leave a file with its new size, and with zeros in place of its last pages.
struct ZeroedTail {
  // Of the newest of RocksDB's logs in this folder. None of our writes ends in a zero.
  static std::optional<ZeroedTail> Find(const std::filesystem::path& folder);

  std::filesystem::path log;
  uintmax_t start;
  uintmax_t end;
};

}  // namespace gcs::storage
