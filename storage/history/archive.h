#pragma once

#include <memory>

#include "storage/blob/options.h"
#include "storage/blob/store.h"
#include "storage/blob/url.h"
#include "storage/history/catalog.h"
#include "storage/history/frame.h"

namespace gcs::history {

// How much of a history is kept. The newest snapshot and all after it stay, whatever these say.
struct Limits {
  absl::Duration age = absl::Hours(7 * 24);
  uint64_t bytes = 10240 * kMiB;
};

// The history under one URL. Its methods block, any thread may call them, and it touches nothing
// else that lies there.
class Archive {
 public:
  // It makes no request yet.
  static absl::StatusOr<Archive> Open(const blob::Url& url, blob::Options options = {});

  absl::StatusOr<Catalog> List() const;
  // NOT_FOUND if the file has been merged or dropped since the listing. Only OK says that the file
  // was whole, but each frame that the sink gets is right.
  absl::Status Read(const File& file, FrameDecoder::Sink sink) const;

  // `frames` come from Frame::CompressTo.
  absl::Status WriteSegment(const File& file, absl::string_view frames) const;
  // `next` yields some more rows each time, from an EntryWriter, and at last none.
  absl::Status WriteSnapshot(const File& file, absl::FunctionRef<std::string()> next,
                             uint64_t plain_size) const;

  // Deletes the catalog's leftovers and what is past the limits, and merges runs of small segments.
  // Those are left for the next call, so that a listing which is under way misses nothing. Only the
  // leader may call it.
  absl::Status Tidy(const Catalog& catalog, const Limits& limits, absl::Time now) const;

  std::string location() const { return url_.ToString(); }

 private:
  std::string KeyOf(const File& file) const { return url_.prefix() + file.Name(); }
  std::string UrlOf(const File& file) const { return url_.WithKey(KeyOf(file)).ToString(); }
  absl::Status Delete(absl::Span<const File> files) const;
  absl::Status Merge(absl::Span<const File> run) const;
  absl::Status CheckNotCancelled() const;

  blob::Url url_;
  std::unique_ptr<blob::Store> store_;
  std::function<bool()> is_cancelled_;
};

}  // namespace gcs::history
