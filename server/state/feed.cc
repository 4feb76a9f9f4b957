#include "server/state/feed.h"

#include <google/protobuf/io/coded_stream.h>

namespace gcs::state {

// By hand, because going through a v1::AnyChange would copy the record twice.
std::string EncodeChange(const v1::ChangeInfo& info, absl::string_view record) {
  using google::protobuf::io::CodedOutputStream;
  const auto write_heading = [](int field, size_t size, uint8_t* out) {
    constexpr int kLengthDelimited = 2;
    *out = field << 3 | kLengthDelimited;
    return CodedOutputStream::WriteVarint32ToArray(size, out + 1);
  };
  constexpr size_t kMaxHeadingBytes = 6;
  const size_t info_size = info.ByteSizeLong();
  std::string encoded(2 * kMaxHeadingBytes + info_size + record.size(), '\0');
  auto* const start = reinterpret_cast<uint8_t*>(encoded.data());
  uint8_t* out = write_heading(v1::AnyChange::kInfoFieldNumber, info_size, start);
  out = info.SerializeWithCachedSizesToArray(out);
  if (!record.empty()) {
    out = write_heading(v1::AnyChange::kRecordFieldNumber, record.size(), out);
    out = std::copy(record.begin(), record.end(), out);
  }
  encoded.resize(out - start);
  return encoded;
}

}  // namespace gcs::state
