#include "storage/checkpoint/codec.h"

#include <zstd.h>

#include "base/bytes.h"
#include "base/status.h"

namespace gcs::checkpoint {
namespace {

constexpr size_t kHeadBytes = 8;
constexpr int kLevel = 1;

}  // namespace

Encoder::Encoder(PageSource pages) : pages_(pages), compressor_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_compressionLevel, kLevel);
  ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_checksumFlag, 1);
}

absl::StatusOr<size_t> Encoder::Read(absl::Span<char> buffer) {
  ZSTD_outBuffer out{buffer.data(), buffer.size(), 0};
  while (out.pos == 0 && !has_ended_) {
    if (taken_ == plain_.size() && !has_last_page_) TakePage();
    ZSTD_inBuffer in{plain_.data(), plain_.size(), taken_};
    const size_t left = ZSTD_compressStream2(compressor_.get(), &out, &in,
                                             has_last_page_ ? ZSTD_e_end : ZSTD_e_continue);
    if (ZSTD_isError(left) != 0) return absl::InternalError(ZSTD_getErrorName(left));
    taken_ = in.pos;
    has_ended_ = has_last_page_ && left == 0;
  }
  return out.pos;
}

void Encoder::TakePage() {
  const storage::Batch page = pages_();
  plain_.clear();
  taken_ = 0;
  for (size_t i = 0; i < page.size(); ++i) {
    const storage::Batch::Write record = page[i];
    absl::StrAppend(&plain_, BigEndian(record.key.size() << 32 | record.value->size()), record.key,
                    *record.value);
  }
  records_ += page.size();
  has_last_page_ = page.size() == 0;
}

Decoder::Decoder(PageSink pages) : pages_(pages), decompressor_(ZSTD_createDCtx(), ZSTD_freeDCtx) {}

absl::Status Decoder::Write(absl::string_view bytes) {
  ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
  for (bool is_full = false; in.pos < in.size || (is_full && !has_ended_);) {
    if (has_ended_) return DataLoss("its data goes on after the end");
    const size_t kept = plain_.size();
    plain_.resize(kept + ZSTD_DStreamOutSize());
    ZSTD_outBuffer out{plain_.data(), plain_.size(), kept};
    const size_t left = ZSTD_decompressStream(decompressor_.get(), &out, &in);
    if (ZSTD_isError(left) != 0) return DataLoss("its data is damaged: ", ZSTD_getErrorName(left));
    has_ended_ = left == 0;
    is_full = out.pos == out.size;
    plain_.resize(out.pos);
    GCS_RETURN_IF_ERROR(TakeRecords());
  }
  return absl::OkStatus();
}

absl::Status Decoder::TakeRecords() {
  absl::string_view rest = plain_;
  while (rest.size() >= kHeadBytes) {
    const uint64_t sizes = FromBigEndian(rest);
    const size_t key_size = sizes >> 32;
    const size_t value_size = sizes & UINT32_MAX;
    if (key_size + value_size > 2 * kMaxValueBytes) {
      return DataLoss("its data is damaged: a record is too large");
    }
    if (rest.size() < kHeadBytes + key_size + value_size) break;
    page_.Put(rest.substr(kHeadBytes, key_size), rest.substr(kHeadBytes + key_size, value_size));
    rest.remove_prefix(kHeadBytes + key_size + value_size);
    ++records_;
    if (page_.size() == storage::kMaxBatchWrites || page_.bytes() >= storage::kBatchBytes) {
      GCS_RETURN_IF_ERROR(pages_(std::exchange(page_, {})));
    }
  }
  plain_.erase(0, plain_.size() - rest.size());
  return absl::OkStatus();
}

absl::Status Decoder::Finish() {
  if (!has_ended_ || !plain_.empty()) return DataLoss("its data is truncated");
  return page_.size() == 0 ? absl::OkStatus() : pages_(std::exchange(page_, {}));
}

}  // namespace gcs::checkpoint
