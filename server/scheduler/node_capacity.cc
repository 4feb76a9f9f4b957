#include "server/scheduler/node_capacity.h"

#include <bit>

#include "google/protobuf/wire_format_lite.h"

namespace gcs::control {
namespace {

using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;

// With the last of these searches of a report, all of it is read.
constexpr int kMostSearches = 4;

CodedInputStream StreamOf(absl::string_view bytes) {
  return CodedInputStream(reinterpret_cast<const uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()));
}

// The value of the length-delimited field at which `input`, a stream of `bytes`, stands.
absl::string_view ReadDelimited(CodedInputStream& input, absl::string_view bytes) {
  int size = 0;
  input.ReadVarintSizeAsInt(&size);
  const absl::string_view value = bytes.substr(input.CurrentPosition(), size);
  input.Skip(size);
  return value;
}

// Visits the entries of a report's two maps. Protobuf writes each as its name and then its number.
template <typename Visit>
void ForEachEntry(absl::string_view report, Visit visit) {
  CodedInputStream input = StreamOf(report);
  while (const uint32_t tag = input.ReadTag()) {
    const int field = WireFormatLite::GetTagFieldNumber(tag);
    const bool is_total = field == v1::NodeResources::kTotalFieldNumber;
    if (!is_total && field != v1::NodeResources::kAvailableFieldNumber) {
      WireFormatLite::SkipField(&input, tag);
      continue;
    }
    const absl::string_view entry = ReadDelimited(input, report);
    CodedInputStream fields = StreamOf(entry);
    fields.ReadTag();
    const absl::string_view name = ReadDelimited(fields, entry);
    uint64_t bits = 0;
    fields.ReadTag();
    fields.ReadLittleEndian64(&bits);
    visit(is_total, name, std::bit_cast<double>(bits));
  }
}

}  // namespace

void NodeCapacity::SetReport(state::Row report) {
  read_.clear();
  searches_ = 0;
  report_ = std::move(report);
}

int64_t NodeCapacity::Available(const std::string& resource) const {
  const Resource reported = Reported(resource);
  return std::min(reported.available + held_at_report[resource], reported.total) - held[resource];
}

NodeCapacity::Resource NodeCapacity::Reported(const std::string& name) const {
  if (report_ && searches_ < kMostSearches && !read_.contains(name)) {
    const bool reads_all = ++searches_ == kMostSearches;
    ForEachEntry(report_.value(), [&](bool is_total, absl::string_view listed, double quantity) {
      if (!reads_all && listed != name) return;
      Resource& resource = read_[listed];
      (is_total ? resource.total : resource.available) = Amounts::Scale(quantity);
    });
  }
  const auto found = read_.find(name);
  return found == read_.end() ? Resource() : found->second;
}

}  // namespace gcs::control
