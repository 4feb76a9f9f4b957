#include "server/ray/heads/roster.h"

#include "server/engine/cleanups.h"
#include "server/entities/nodes/nodes.h"
#include "server/ray/config/front_options.h"
#include "server/ray/convert/nodes.h"
#include "server/ray/convert/records.h"
#include "server/schema/nodes.h"

namespace gcs::ray {
namespace {

using control::Context;
using control::kSettings;

// In kSettings. A spare's key ends with its node's id, and its value is a gcs.v1.Node.
constexpr char kClaimKey[] = "ray-claim";
constexpr char kElectedKey[] = "ray-elected";
constexpr char kSparePrefix[] = "ray-spare:";

std::string SpareKey(absl::string_view node_id) { return absl::StrCat(kSparePrefix, node_id); }

// Keeps a server that would take every head for active from leading.
absl::Status MarkSettings(Context& context) {
  const state::Row row = context.txn.Find(kSettings, kSettingsKey);
  GCS_ASSIGN_OR_RETURN(Settings settings, row ? Settings::Decode(row.value()) : Settings());
  settings.is_assumed |= !row;
  if (!std::exchange(settings.has_spare_heads, true))
    context.txn.PutBytes(kSettings, kSettingsKey, settings.Encode());
  return absl::OkStatus();
}

}  // namespace

bool IsHead(const v1::Node& node) { return ToRay(node).is_head_node(); }

std::optional<v1::Node> FindLiveHead(const state::Database& durable) {
  std::optional<v1::Node> head;
  durable.ForEach(OfRay(control::kNodes), [&](const state::Row& row) {
    if (head || !control::IsLive(row)) return;
    if (v1::Node node = control::kNodes.Decode(row); IsHead(node)) head = std::move(node);
  });
  return head;
}

absl::Status RefuseSecondHead(const v1::Node& rival, const RayRelease& release) {
  return FailedPrecondition(
      "this cluster already has a healthy head, the node ", Hex(rival.id()), " at ", rival.host(),
      "; stop that first, or ",
      release.Has(RayTrait::kPassiveHead)
          ? "start each head with RAY_ENABLE_GCS_LEADER_ELECTION=1 to have a spare"
          : "use Ray 2.61 or later, whose second head can wait as a spare");
}

absl::string_view FindClaim(const state::Database& durable) {
  const state::Row& row = durable.Find(kSettings, kClaimKey);
  return row ? row.value() : "";
}

absl::Status StoreClaim(Context& context, const std::string& node_id) {
  context.txn.PutBytes(kSettings, kClaimKey, node_id);
  return MarkSettings(context);
}

void EraseClaim(Context& context) { context.txn.Erase(kSettings, kClaimKey); }

std::optional<v1::Node> FindSpare(const state::Database& durable, absl::string_view node_id) {
  const state::Row& row = durable.Find(kSettings, SpareKey(node_id));
  return row ? std::optional(control::kNodes.Decode(row)) : std::nullopt;
}

std::vector<v1::Node> ListSpares(const state::Database& durable) {
  std::vector<v1::Node> spares;
  durable.ForEach({&kSettings, kSparePrefix},
                  [&](const state::Row& row) { spares.push_back(control::kNodes.Decode(row)); });
  return spares;
}

absl::Status StoreSpare(Context& context, const v1::Node& node) {
  GCS_RETURN_IF_ERROR(control::CheckNode(node));
  context.txn.PutBytes(kSettings, SpareKey(node.id()), node.SerializeAsString());
  return MarkSettings(context);
}

void DropSpare(Context& context, const std::string& node_id) {
  if (!context.txn.Find(kSettings, SpareKey(node_id))) return;
  context.txn.Erase(kSettings, SpareKey(node_id));
  control::StartCleanup(context, control::Cleanup::kNode, node_id);
}

absl::Status AdmitHead(Context& context, v1::Node& node, bool can_be_passive) {
  EraseClaim(context);
  if (can_be_passive) {
    context.txn.PutBytes(kSettings, kElectedKey, node.id());
    GCS_RETURN_IF_ERROR(MarkSettings(context));
  }
  context.txn.Erase(kSettings, SpareKey(node.id()));
  return control::AdmitNode(context, node);
}

bool CanBePassive(const state::Database& durable, absl::string_view head_id) {
  const state::Row& row = durable.Find(kSettings, kElectedKey);
  return row && row.value() == head_id;
}

}  // namespace gcs::ray
