#include "server/ray/raylet/resource_view.h"

#include "absl/hash/hash.h"
#include "base/bytes.h"
#include "gcs/v1/node.pb.h"
#include "google/protobuf/wire_format_lite.h"
#include "ray/syncer.pb.h"
#include "server/engine/request_limits.h"

namespace gcs::ray {
namespace {

using google::protobuf::internal::WireFormatLite;
using View = wire::syncer::ResourceViewSyncMessage;

constexpr char TagOf(int field,
                     WireFormatLite::WireType type = WireFormatLite::WIRETYPE_LENGTH_DELIMITED) {
  return static_cast<char>(WireFormatLite::MakeTag(field, type));
}

// Whether a field of a map is as Ray writes one with a short name: a tag and a size, the name with
// its own, and the number with its tag.
bool IsUsualEntry(absl::string_view field) {
  constexpr size_t kBeforeName = 4;
  constexpr size_t kAfterName = 1 + sizeof(double);
  if (field.size() < kBeforeName + kAfterName || field.size() > 2 + INT8_MAX) return false;
  const absl::string_view name = field.substr(kBeforeName, field.size() - kBeforeName - kAfterName);
  return field[1] == static_cast<char>(field.size() - 2) && field[2] == TagOf(1) &&
         field[3] == static_cast<char>(name.size()) &&
         field[field.size() - kAfterName] == TagOf(2, WireFormatLite::WIRETYPE_FIXED64) &&
         IsUtf8(name);
}

wire::NodeSnapshot ToSnapshot(const View& view) {
  wire::NodeSnapshot snapshot;
  if (view.is_draining()) {
    snapshot.set_state(wire::NodeSnapshot::DRAINING);
  } else if (view.idle_duration_ms() > 0) {
    snapshot.set_state(wire::NodeSnapshot::IDLE);
    snapshot.set_idle_duration_ms(view.idle_duration_ms());
  } else {
    snapshot.set_state(wire::NodeSnapshot::ACTIVE);
    *snapshot.mutable_node_activity() = view.node_activity();
  }
  return snapshot;
}

}  // namespace

std::optional<ResourceView> ResourceView::Read(const std::string& encoded) {
  if (encoded.size() > control::RequestLimits().bytes) return std::nullopt;
  ResourceView view;
  view.resources.reserve(encoded.size() + 64);
  std::string others;
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(encoded.data()),
                                               static_cast<int>(encoded.size()));
  for (size_t start = 0; start < encoded.size(); start = input.CurrentPosition()) {
    const uint32_t tag = input.ReadTag();
    const size_t tag_size = input.CurrentPosition() - start;
    if (!WireFormatLite::SkipField(&input, tag)) return std::nullopt;
    const auto field = absl::string_view(encoded).substr(start, input.CurrentPosition() - start);
    const bool is_total = tag == TagOf(View::kResourcesTotalFieldNumber);
    // A sum, since a map's entries come in any order.
    if (is_total) view.capacity += absl::HashOf(field);
    if (is_total || tag == TagOf(View::kResourcesAvailableFieldNumber)) {
      view.resources += TagOf(is_total ? v1::NodeResources::kTotalFieldNumber
                                       : v1::NodeResources::kAvailableFieldNumber);
      view.resources.append(field.data() + tag_size, field.size() - tag_size);
      if (IsUsualEntry(field)) continue;
    }
    others.append(field.data(), field.size());
  }

  // This also checks the unusual entries.
  View rest;
  if (!control::ParseRequest(others, {}, rest).ok()) return std::nullopt;
  view.snapshot = ToSnapshot(rest);
  if (rest.is_draining()) {
    view.drain_deadline_ms = rest.draining_deadline_timestamp_ms();
    view.capacity += absl::HashOf(*view.drain_deadline_ms);
  }
  return view;
}

}  // namespace gcs::ray
