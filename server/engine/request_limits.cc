#include "server/engine/request_limits.h"

#include "absl/container/inlined_vector.h"
#include "base/status.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/wire_format_lite.h"

namespace gcs::control {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::internal::WireFormatLite;

// Estimates what the parser would allocate for a message, without building it.
class Survey {
 public:
  Survey(google::protobuf::io::ZeroCopyInputStream& bytes, const RequestLimits& limits,
         bool descends)
      : input_(&bytes), limits_(limits), descends_(descends), counts_(limits.counts.size()) {}

  // Reads to the end of the message, or until the estimate is past the limit.
  bool Walk(const Descriptor& type, int depth = 0) {
    while (const uint32_t tag = input_.ReadTag()) {
      const int number = WireFormatLite::GetTagFieldNumber(tag);
      for (size_t i = 0; depth == 0 && i < counts_.size(); ++i)
        counts_[i] += limits_.counts[i].first == number ? 1 : 0;
      const FieldDescriptor* field = descends_ ? type.FindFieldByNumber(number) : nullptr;
      if (!Pass(tag, field, depth) || (descends_ && expansion_ > kMaxExpansionBytes)) return false;
    }
    return true;
  }

  size_t expansion() const { return expansion_; }
  int count(size_t limit) const { return counts_[limit]; }

 private:
  // Of a string or an unknown field, and of a message apart from its fields.
  static constexpr size_t kObjectBytes = 48;
  static constexpr size_t kFieldBytes = 12;
  // The parser goes no deeper.
  static constexpr int kMaxDepth = 100;

  // `field` is null if it is unknown.
  bool Pass(uint32_t tag, const FieldDescriptor* field, int depth) {
    const auto wire_type = WireFormatLite::GetTagWireType(tag);
    if (wire_type != WireFormatLite::WIRETYPE_LENGTH_DELIMITED) {
      const bool is_known = field != nullptr && field->message_type() == nullptr &&
                            field->cpp_type() != FieldDescriptor::CPPTYPE_STRING;
      expansion_ += is_known ? kFieldBytes : kObjectBytes;
      // What lies in a group is counted field by field.
      return wire_type == WireFormatLite::WIRETYPE_START_GROUP ||
             wire_type == WireFormatLite::WIRETYPE_END_GROUP ||
             WireFormatLite::SkipField(&input_, tag);
    }

    int size = 0;
    if (!input_.ReadVarintSizeAsInt(&size)) return false;
    expansion_ += kObjectBytes;
    const Descriptor* inner = field == nullptr ? nullptr : field->message_type();
    if (inner == nullptr || depth == kMaxDepth) {
      if (field != nullptr && field->is_packable()) expansion_ += sizeof(uint64_t) * size;
      return input_.Skip(size);
    }
    expansion_ += kFieldBytes * inner->field_count();
    const auto outer = input_.PushLimit(size);
    const bool is_whole = Walk(*inner, depth + 1);
    input_.PopLimit(outer);
    return is_whole;
  }

  google::protobuf::io::CodedInputStream input_;
  const RequestLimits& limits_;
  const bool descends_;
  absl::InlinedVector<int, 2> counts_;
  size_t expansion_ = 0;
};

}  // namespace

absl::Status CheckRequest(const Descriptor& type, const RequestLimits& limits,
                          google::protobuf::io::ZeroCopyInputStream& request, size_t size) {
  if (size > limits.bytes)
    return Invalid("the request has ", size, " bytes; the limit is ", limits.bytes);
  // A smaller request cannot expand that far.
  const bool may_expand = size > kLargeBytes;
  Survey survey(request, limits, may_expand);
  const bool is_whole = survey.Walk(type);
  for (size_t i = 0; i < limits.counts.size(); ++i) {
    const auto [number, most] = limits.counts[i];
    if (survey.count(i) <= most) continue;
    return Invalid("one call takes up to ", most, " ", type.FindFieldByNumber(number)->name(),
                   ", not ", survey.count(i), is_whole ? "" : " or more");
  }
  if (!may_expand || survey.expansion() <= kMaxExpansionBytes) return absl::OkStatus();
  return Invalid("the request has so many parts that it would take over ", kMaxExpansionBytes,
                 " bytes once it is parsed");
}

absl::Status ParseRequest(const std::string& encoded, const RequestLimits& limits,
                          google::protobuf::Message& request) {
  if (limits.Concern(encoded.size())) {
    google::protobuf::io::ArrayInputStream bytes(encoded.data(), static_cast<int>(encoded.size()));
    GCS_RETURN_IF_ERROR(CheckRequest(*request.GetDescriptor(), limits, bytes, encoded.size()));
  }
  return request.ParseFromString(encoded) ? absl::OkStatus() : MalformedRequest(request);
}

absl::Status MalformedRequest(const google::protobuf::Message& request) {
  return Invalid("the request is not a valid ", request.GetTypeName(),
                 "; is a text field not UTF-8?");
}

}  // namespace gcs::control
