#pragma once

#include <google/protobuf/wire_format_lite.h>

#include "absl/strings/string_view.h"

// Reads one field of an encoded record, where decoding all of it would cost too much.
namespace gcs::control {

struct EncodedField {
  uint64_t number = 0;  // Or the size of the bytes.
  absl::string_view bytes{};
};

// For a field that is a varint or has a length. Zero and empty if it is absent.
inline EncodedField ReadField(absl::string_view record, int field_number) {
  using google::protobuf::internal::WireFormatLite;
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(record.data()),
                                               static_cast<int>(record.size()));
  while (const uint32_t tag = input.ReadTag()) {
    if (WireFormatLite::GetTagFieldNumber(tag) == field_number) {
      uint64_t number = 0;
      input.ReadVarint64(&number);
      return {number, record.substr(input.CurrentPosition(), number)};
    }
    if (!WireFormatLite::SkipField(&input, tag)) break;
  }
  return {};
}

}  // namespace gcs::control
