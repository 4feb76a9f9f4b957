#include "storage/history/archive.h"

#include "absl/strings/strip.h"
#include "base/status.h"
#include "storage/blob/open.h"

namespace gcs::history {
namespace {

// Segments come each second. Merged, those of a week are a few pages of a bucket's listing.
constexpr uint64_t kMergedBytes = 4 * kMiB;
constexpr size_t kFewestToMerge = 16;

uint64_t SizeOf(const std::vector<File>& files) {
  uint64_t bytes = 0;
  for (const File& file : files) bytes += file.size;
  return bytes;
}

// Takes out the snapshots that a few changes lead to from an earlier one. A server in a crash loop
// writes one at each start, and those must not push out what came before.
std::vector<File> TakeSpareSnapshots(std::vector<File>& files) {
  std::vector<File> spare;
  std::vector<File> kept = {files[0]};
  uint64_t since_snapshot = 0;
  bool is_reachable = true;
  for (size_t i = 1; i < files.size(); ++i) {
    const File& file = files[i];
    is_reachable &= Continues(kept.back(), file);
    const bool is_spare = file.is_snapshot && is_reachable && file.term != kept.back().term &&
                          since_snapshot < file.size / 4 && i + 1 < files.size();
    (is_spare ? spare : kept).push_back(file);
    if (is_spare) continue;
    is_reachable |= file.is_snapshot;
    since_snapshot = file.is_snapshot ? 0 : since_snapshot + file.size;
  }
  files = std::move(kept);
  return spare;
}

// How many files, from the oldest on, are past the limits. What remains begins with a snapshot.
size_t CountExpired(const std::vector<File>& files, const Limits& limits, absl::Time now) {
  uint64_t bytes = SizeOf(files);
  size_t expired = 0;
  bool is_too_large = bytes > limits.bytes;
  for (size_t i = 0; i < files.size(); bytes -= files[i++].size) {
    if (!files[i].is_snapshot) continue;
    if (!is_too_large && absl::FromUnixMillis(files[i].first_ms) > now - limits.age) break;
    expired = i;
    is_too_large = bytes > limits.bytes;
  }
  return expired;
}

// How many of the first files can become one.
size_t CountMergeable(absl::Span<const File> files) {
  size_t count = 1;
  for (uint64_t bytes = files[0].size; count < files.size(); ++count) {
    const File& before = files[count - 1];
    const File& file = files[count];
    bytes += file.size;
    if (bytes > kMergedBytes || before.is_snapshot || file.is_snapshot ||
        file.start != Break::kNone || file.term != before.term || !Continues(before, file)) {
      break;
    }
  }
  return count;
}

}  // namespace

absl::StatusOr<Archive> Archive::Open(const blob::Url& url, blob::Options options) {
  Archive archive;
  archive.url_ = url;
  archive.is_cancelled_ = options.is_cancelled;
  GCS_ASSIGN_OR_RETURN(archive.store_, blob::Open(url, std::move(options)));
  return archive;
}

absl::Status Archive::CheckNotCancelled() const {
  return is_cancelled_() ? absl::CancelledError("the server is stopping") : absl::OkStatus();
}

absl::StatusOr<Catalog> Archive::List() const {
  const auto objects = store_->List(url_.prefix() + kFilePrefix);
  GCS_RETURN_IF_ERROR(Within("cannot list " + location(), objects.status()));
  std::vector<File> files;
  for (const blob::Object& object : *objects) {
    GCS_ASSIGN_OR_RETURN(const auto file,
                         File::Parse(absl::StripPrefix(object.key, url_.prefix())));
    if (file) files.emplace_back(*file).size = object.size;
  }
  return Catalog(std::move(files));
}

absl::Status Archive::Read(const File& file, FrameDecoder::Sink sink) const {
  FrameDecoder decoder;
  uint64_t expected = file.is_snapshot ? 0 : file.number;
  bool is_whole = false;
  const auto check = [&](const Frame& frame) {
    if (frame.number != expected++ || is_whole) return DataLoss("its frames are out of order");
    is_whole = file.is_snapshot ? frame.entries.empty() : frame.number == file.last_number;
    return sink(frame);
  };
  absl::Status status = store_->Get(KeyOf(file), [&](absl::string_view bytes) {
    GCS_RETURN_IF_ERROR(CheckNotCancelled());
    return decoder.Write(bytes, check);
  });
  if (status.ok() && (!is_whole || !decoder.is_between_frames()))
    status = DataLoss("it is truncated");
  return Within(UrlOf(file), status);
}

absl::Status Archive::WriteSegment(const File& file, absl::string_view frames) const {
  return Within("cannot write to " + location(), store_->PutBytes(KeyOf(file), frames));
}

absl::Status Archive::WriteSnapshot(const File& file, absl::FunctionRef<std::string()> next,
                                    uint64_t plain_size) const {
  std::string compressed;
  size_t taken = 0;
  uint64_t number = 0;
  bool has_last_frame = false;
  const auto read = [&](absl::Span<char> buffer) -> absl::StatusOr<size_t> {
    GCS_RETURN_IF_ERROR(CheckNotCancelled());
    if (taken == compressed.size() && !has_last_frame) {
      const std::string entries = next();
      has_last_frame = entries.empty();
      compressed.clear();
      taken = 0;
      Frame{number++, file.first_ms, file.last_ms, entries}.CompressTo(compressed);
    }
    const size_t count = compressed.copy(buffer.data(), buffer.size(), taken);
    taken += count;
    return count;
  };
  return Within("cannot write to " + location(),
                store_->Put(KeyOf(file), read, {.expected_size = plain_size}));
}

absl::Status Archive::Tidy(const Catalog& catalog, const Limits& limits, absl::Time now) const {
  // Until the first snapshot is written, the changes that follow it look like leftovers.
  if (catalog.files().empty()) return absl::OkStatus();
  std::vector<File> kept = catalog.files();
  if (SizeOf(kept) > limits.bytes) GCS_RETURN_IF_ERROR(Delete(TakeSpareSnapshots(kept)));
  const size_t expired = CountExpired(kept, limits, now);
  absl::Span<const File> files = kept;
  GCS_RETURN_IF_ERROR(Delete(catalog.leftovers()));
  GCS_RETURN_IF_ERROR(Delete(files.first(expired)));
  for (files.remove_prefix(expired); !files.empty();) {
    const size_t count = CountMergeable(files);
    if (count >= kFewestToMerge) GCS_RETURN_IF_ERROR(Merge(files.first(count)));
    files.remove_prefix(count);
  }
  return absl::OkStatus();
}

absl::Status Archive::Delete(absl::Span<const File> files) const {
  for (const File& file : files) {
    GCS_RETURN_IF_ERROR(CheckNotCancelled());
    GCS_RETURN_IF_ERROR(Within("cannot delete " + UrlOf(file), store_->Delete(KeyOf(file))));
  }
  return absl::OkStatus();
}

absl::Status Archive::Merge(absl::Span<const File> run) const {
  std::string frames;
  for (const File& file : run) {
    const absl::Status status = Read(file, [&](const Frame& frame) {
      frame.CompressTo(frames);
      return absl::OkStatus();
    });
    // The damage stays within its own file.
    if (absl::IsDataLoss(status)) return absl::OkStatus();
    GCS_RETURN_IF_ERROR(status);
  }
  return WriteSegment(Joined(run.front(), run.back()), frames);
}

}  // namespace gcs::history
