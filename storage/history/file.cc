#include "storage/history/file.h"

#include <algorithm>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace gcs::history {
namespace {

constexpr char kSuffix[] = ".zst";
constexpr size_t kNumbers = 8;
// In the order of Break.
constexpr absl::string_view kBreaks[] = {"", "takeover", "crash", "overflow", "rollback", "new"};

}  // namespace

std::string File::Name() const {
  return absl::StrFormat("%s%012d-%d-%d-%d-%d-%d-%d-%d-%s%s%s%s%s%s", kFilePrefix, number,
                         last_number, term, history_id, first_ms, last_ms, first_revision,
                         last_revision, is_snapshot ? "snapshot" : "changes",
                         start == Break::kNone ? "" : "-", kBreaks[static_cast<int>(start)],
                         is_final ? "-final" : "", lacks_values ? "-novalues" : "", kSuffix);
}

absl::StatusOr<std::optional<File>> File::Parse(absl::string_view name) {
  absl::string_view text = name;
  if (!absl::ConsumePrefix(&text, kFilePrefix) || !absl::ConsumeSuffix(&text, kSuffix))
    return std::nullopt;
  const std::vector<absl::string_view> parts = absl::StrSplit(text, '-');
  File file;
  size_t next = 0;
  const auto read = [&](auto&... numbers) {
    return (absl::SimpleAtoi(parts[next++], &numbers) && ...);
  };
  if (parts.size() <= kNumbers || text.find_first_of(" /.") != text.npos ||
      !read(file.number, file.last_number, file.term, file.history_id, file.first_ms, file.last_ms,
            file.first_revision, file.last_revision)) {
    return std::nullopt;
  }
  for (; next < parts.size(); ++next) {
    file.is_snapshot |= parts[next] == "snapshot";
    file.is_final |= parts[next] == "final";
    file.lacks_values |= parts[next] == "novalues";
    if (const auto* start = std::ranges::find(kBreaks, parts[next]); start != std::end(kBreaks))
      file.start = static_cast<Break>(start - kBreaks);
  }
  if (file.Name() == name) return file;
  return FailedPrecondition(name, " is of a format that this gcsd does not know; use a newer gcsd");
}

File Joined(File first, const File& last) {
  first.last_number = last.last_number;
  first.last_ms = last.last_ms;
  first.last_revision = last.last_revision;
  first.is_final = last.is_final;
  return first;
}

}  // namespace gcs::history
