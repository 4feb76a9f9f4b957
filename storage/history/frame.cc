#include "storage/history/frame.h"

#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <memory>

#include "base/bytes.h"
#include "base/check.h"
#include "base/status.h"

namespace gcs::history {
namespace {

// The version, the number and the two times.
constexpr size_t kHeadBytes = 32;
// Far above any that is written. It keeps a damaged size from taking all memory.
constexpr size_t kMaxFrameBytes = 256 * kMiB;
// The archive shares the server's cores, so speed counts for more than size.
constexpr int kLevel = -1;
constexpr uint8_t kHasNewWriter = 0x80;

char* PutVarint(uint64_t number, char* out) {
  for (; number >= 0x80; number >>= 7) *out++ = static_cast<char>(number | 0x80);
  *out++ = static_cast<char>(number);
  return out;
}

// A small step either way takes few bytes.
uint64_t Step(uint64_t from, uint64_t to) {
  return to >= from ? (to - from) << 1 : ((from - to) << 1) - 1;
}

class Cursor {
 public:
  explicit Cursor(absl::string_view bytes) : rest_(bytes) {}

  uint8_t Byte() {
    const absl::string_view byte = Bytes(1);
    return byte.empty() ? 0 : byte[0];
  }
  uint64_t Varint() {
    uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint8_t byte = Byte();
      number |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) break;
    }
    return number;
  }
  uint64_t StepFrom(uint64_t from) {
    const uint64_t step = Varint();
    return (step & 1) == 0 ? from + (step >> 1) : from - ((step >> 1) + 1);
  }
  absl::string_view Bytes(size_t size) {
    is_cut_short_ |= size > rest_.size();
    const absl::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool at_end() const { return rest_.empty(); }
  bool is_cut_short() const { return is_cut_short_; }

 private:
  absl::string_view rest_;
  bool is_cut_short_ = false;
};

}  // namespace

void EntryWriter::Add(const Entry& entry) {
  const bool has_new_writer = entry.writer != writer_;
  char head[64];
  char* end = head;
  *end++ = static_cast<char>(entry.type | (has_new_writer ? kHasNewWriter : 0));
  *end++ = static_cast<char>(entry.table);
  end = PutVarint(Step(std::exchange(time_ms_, entry.time_ms), entry.time_ms), end);
  end = PutVarint(Step(std::exchange(revision_, entry.revision), entry.revision), end);
  end = PutVarint(entry.key.size(), end);
  end = PutVarint(entry.value.size(), end);
  if (has_new_writer) end = PutVarint(entry.writer.size(), end);
  bytes_.append(head, end - head);
  if (has_new_writer) bytes_ += writer_.assign(entry.writer.begin(), entry.writer.end());
  bytes_.append(entry.key.data(), entry.key.size());
  bytes_.append(entry.value.data(), entry.value.size());
}

std::string EntryWriter::Take() { return std::exchange(*this, {}).bytes_; }

absl::Status Frame::ForEach(absl::FunctionRef<bool(const Entry&)> visit) const {
  Entry entry;
  uint64_t time_ms = 0;
  for (Cursor in(entries); !in.at_end();) {
    const uint8_t type = in.Byte();
    entry.type = static_cast<Entry::Type>(type & ~kHasNewWriter);
    entry.table = in.Byte();
    time_ms = in.StepFrom(time_ms);
    entry.time_ms = std::max(first_ms, std::min(static_cast<int64_t>(time_ms), last_ms));
    entry.revision = in.StepFrom(entry.revision);
    const size_t key_size = in.Varint();
    const size_t value_size = in.Varint();
    if ((type & kHasNewWriter) != 0) entry.writer = in.Bytes(in.Varint());
    entry.key = in.Bytes(key_size);
    entry.value = in.Bytes(value_size);
    if (in.is_cut_short() || entry.type < Entry::kAdded || entry.type > Entry::kLeader)
      return DataLoss("an entry is damaged");
    if (!visit(entry)) break;
  }
  return absl::OkStatus();
}

void Frame::CompressTo(std::string& file) const {
  const std::string head =
      BigEndian(kFormatVersion) + BigEndian(number) + BigEndian(first_ms) + BigEndian(last_ms);
  const size_t size = head.size() + entries.size();
  thread_local const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> compressor(
      ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(compressor.get(), ZSTD_c_compressionLevel, kLevel);
  ZSTD_CCtx_setParameter(compressor.get(), ZSTD_c_checksumFlag, 1);
  ZSTD_CCtx_setPledgedSrcSize(compressor.get(), size);
  const size_t room = ZSTD_compressBound(size);
  const auto compressed = std::make_unique_for_overwrite<char[]>(room);
  ZSTD_outBuffer out{compressed.get(), room, 0};
  ZSTD_inBuffer first{head.data(), head.size(), 0};
  ZSTD_inBuffer rest{entries.data(), entries.size(), 0};
  ZSTD_compressStream2(compressor.get(), &out, &first, ZSTD_e_continue);
  GCS_CHECK(ZSTD_compressStream2(compressor.get(), &out, &rest, ZSTD_e_end) == 0);
  file.append(compressed.get(), out.pos);
}

absl::Status FrameDecoder::Write(absl::string_view bytes, Sink sink) {
  unread_.append(bytes.data(), bytes.size());
  absl::string_view rest = unread_;
  while (!rest.empty()) {
    const size_t size = ZSTD_findFrameCompressedSize(rest.data(), rest.size());
    if (ZSTD_getErrorCode(size) == ZSTD_error_srcSize_wrong && rest.size() < kMaxFrameBytes) break;
    if (ZSTD_isError(size) != 0) return DataLoss("it is damaged: ", ZSTD_getErrorName(size));
    GCS_ASSIGN_OR_RETURN(const Frame frame, Decompress(rest.substr(0, size)));
    GCS_RETURN_IF_ERROR(sink(frame));
    rest.remove_prefix(size);
  }
  unread_.erase(0, unread_.size() - rest.size());
  return absl::OkStatus();
}

absl::StatusOr<Frame> FrameDecoder::Decompress(absl::string_view compressed) {
  const uint64_t size = ZSTD_getFrameContentSize(compressed.data(), compressed.size());
  if (size < kHeadBytes || size > kMaxFrameBytes) return DataLoss("it is damaged: a size is wrong");
  plain_.resize(size);
  const size_t result = ZSTD_decompress(plain_.data(), size, compressed.data(), compressed.size());
  if (ZSTD_isError(result) != 0) return DataLoss("it is damaged: ", ZSTD_getErrorName(result));
  const absl::string_view plain = plain_;
  if (FromBigEndian(plain) != kFormatVersion) {
    return FailedPrecondition("it has format version ", FromBigEndian(plain),
                              " and this gcsd reads ", kFormatVersion, "; use a newer gcsd");
  }
  return Frame{FromBigEndian(plain.substr(8)),
               static_cast<int64_t>(FromBigEndian(plain.substr(16))),
               static_cast<int64_t>(FromBigEndian(plain.substr(24))), plain.substr(kHeadBytes)};
}

}  // namespace gcs::history
