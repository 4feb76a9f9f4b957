#include "storage/local/zeroed_tail.h"

#include "base/files.h"

namespace gcs::storage {
namespace {

constexpr uintmax_t kSectorBytes = 512;

}  // namespace

std::optional<ZeroedTail> ZeroedTail::Find(const std::filesystem::path& folder) {
  const auto order = [](const std::filesystem::path& log) {
    return std::pair(log.native().size(), log.native());
  };
  std::error_code error;
  std::filesystem::path newest;
  for (const auto& file : std::filesystem::directory_iterator(folder, error)) {
    if (file.path().extension() == ".log" && file.file_size(error) > 0 &&
        order(file) > order(newest)) {
      newest = file;
    }
  }
  const std::string bytes = ReadFile(newest).value_or("");
  const uintmax_t written = bytes.find_last_not_of('\0') + 1;
  const uintmax_t start = (written + kSectorBytes - 1) / kSectorBytes * kSectorBytes;
  if (start >= bytes.size()) return std::nullopt;
  return ZeroedTail{newest, start, bytes.size()};
}

}  // namespace gcs::storage
