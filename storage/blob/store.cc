#include "storage/blob/store.h"

#include <algorithm>

#include "base/limits.h"
#include "base/status.h"

namespace gcs::blob {

absl::Status Store::PutBytes(const std::string& key, absl::string_view bytes, PutOptions options) {
  options.expected_size = bytes.size();
  const auto read = [&](absl::Span<char> buffer) {
    const size_t count = bytes.copy(buffer.data(), buffer.size());
    bytes.remove_prefix(count);
    return count;
  };
  return Put(key, read, options);
}

absl::StatusOr<std::string> Store::GetBytes(const std::string& key, size_t max_size) {
  std::string content;
  GCS_RETURN_IF_ERROR(Get(key, [&](absl::string_view bytes) {
    content.append(bytes.data(), bytes.size());
    return content.size() <= max_size ? absl::OkStatus()
                                      : Exhausted("it has more than ", max_size, " bytes");
  }));
  return content;
}

absl::StatusOr<bool> Fill(Source source, size_t size, std::string& buffer) {
  // In steps, so that a small object touches little of the memory.
  constexpr size_t kStep = 256 * kKiB;
  buffer.reserve(size);
  while (buffer.size() < size) {
    const size_t filled = buffer.size();
    buffer.resize(std::min(size, filled + kStep));
    GCS_ASSIGN_OR_RETURN(const size_t count, source(absl::MakeSpan(buffer).subspan(filled)));
    buffer.resize(filled + count);
    if (count == 0) return false;
  }
  return true;
}

}  // namespace gcs::blob
