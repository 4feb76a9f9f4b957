#pragma once

#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "storage/batch.h"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

// A checkpoint's data is one Zstandard frame of records. Each is the size of its key and of its
// value, in four bytes and big-endian, and then the two.
namespace gcs::checkpoint {

// Yields some more records each time, and at last an empty batch.
using PageSource = absl::FunctionRef<storage::Batch()>;
using PageSink = absl::FunctionRef<absl::Status(storage::Batch page)>;

class Encoder {
 public:
  explicit Encoder(PageSource pages);

  // As blob::Source.
  absl::StatusOr<size_t> Read(absl::Span<char> buffer);
  uint64_t records() const { return records_; }

 private:
  void TakePage();

  const PageSource pages_;
  const std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> compressor_;
  std::string plain_;
  size_t taken_ = 0;
  uint64_t records_ = 0;
  bool has_last_page_ = false;
  bool has_ended_ = false;
};

// DATA_LOSS for what no Encoder has made.
class Decoder {
 public:
  explicit Decoder(PageSink pages);

  absl::Status Write(absl::string_view bytes);
  absl::Status Finish();
  uint64_t records() const { return records_; }

 private:
  absl::Status TakeRecords();

  const PageSink pages_;
  const std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> decompressor_;
  std::string plain_;
  storage::Batch page_;
  uint64_t records_ = 0;
  bool has_ended_ = false;
};

}  // namespace gcs::checkpoint
