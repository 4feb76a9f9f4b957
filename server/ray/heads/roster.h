#pragma once

#include <optional>
#include <vector>

#include "gcs/v1/node.pb.h"
#include "proto/ray_release.h"
#include "server/engine/context.h"

// What the store says of Ray's heads. At most one is active: the head whose node is live or, while
// there is none, a starting one that has made its claim. Spares wait in rows of their own, which no
// listing of nodes shows.
namespace gcs::ray {

bool IsHead(const v1::Node& node);

// It reads every live node of Ray's.
std::optional<v1::Node> FindLiveHead(const state::Database& durable);

// Why a head that cannot be passive does not start while `rival` is healthy.
absl::Status RefuseSecondHead(const v1::Node& rival, const RayRelease& release);

// The id of the head that is starting. Empty if there is none.
absl::string_view FindClaim(const state::Database& durable);
absl::Status StoreClaim(control::Context& context, const std::string& node_id);
void EraseClaim(control::Context& context);

std::optional<v1::Node> FindSpare(const state::Database& durable, absl::string_view node_id);
std::vector<v1::Node> ListSpares(const state::Database& durable);
absl::Status StoreSpare(control::Context& context, const v1::Node& node);
// Forgets a spare that has gone, and ends the workers that it had started.
void DropSpare(control::Context& context, const std::string& node_id);

// Registers the node as the head. The caller has ended any other.
absl::Status AdmitHead(control::Context& context, v1::Node& node, bool can_be_passive);
// Whether the live head's server marks its calls. Otherwise its processes could not be kept from
// writing, so it is not replaced by a spare.
bool CanBePassive(const state::Database& durable, absl::string_view head_id);

}  // namespace gcs::ray
