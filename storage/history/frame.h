#pragma once

#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "storage/batch.h"

// A history's files are runs of frames, and a frame is a run of entries. docs/internals/history.md
// gives the bytes.
namespace gcs::history {

inline constexpr int kFormatVersion = 1;

// One thing that happened or, in a snapshot, one row. It points into memory that others own.
struct Entry {
  // Part of the format.
  enum Type : uint8_t {
    kAdded = 1,
    kChanged = 2,
    kStateChanged = 3,
    // The value, if there is one, is the last that the row had.
    kErased = 4,
    // The store has reached this revision. It stands for changes that are not kept.
    kRevision = 5,
    // The value is the error's message.
    kError = 6,
    // The key is the address of a server that has begun to lead.
    kLeader = 7,
  };

  bool is_row() const { return type <= kErased; }

  Type type = kRevision;
  uint8_t table = 0;
  int64_t time_ms = 0;
  Revision revision = 0;
  absl::string_view key{};
  absl::string_view value{};
  absl::string_view writer{};
};

// Encodes entries. Each is written as it differs from the one before.
class EntryWriter {
 public:
  void Add(const Entry& entry);
  size_t size() const { return bytes_.size(); }
  // The writer then starts afresh.
  std::string Take();

 private:
  std::string bytes_;
  int64_t time_ms_ = 0;
  Revision revision_ = 0;
  std::string writer_;
};

struct Frame {
  // Visits the entries until `visit` returns false. Their times are brought within the frame's.
  absl::Status ForEach(absl::FunctionRef<bool(const Entry&)> visit) const;
  // Appends one Zstandard frame, which has a checksum.
  void CompressTo(std::string& file) const;

  uint64_t number = 0;
  int64_t first_ms = 0;
  int64_t last_ms = INT64_MAX;
  // From an EntryWriter. The last frame of a snapshot has none.
  absl::string_view entries{};
};

// Finds the frames in a file that comes in pieces. It gives DATA_LOSS for damage, and
// FAILED_PRECONDITION for a newer format.
class FrameDecoder {
 public:
  using Sink = absl::FunctionRef<absl::Status(const Frame&)>;

  absl::Status Write(absl::string_view bytes, Sink sink);
  bool is_between_frames() const { return unread_.empty(); }

 private:
  absl::StatusOr<Frame> Decompress(absl::string_view compressed);

  std::string unread_;
  std::string plain_;
};

}  // namespace gcs::history
