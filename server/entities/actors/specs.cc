#include "server/entities/actors/specs.h"

#include "server/engine/large_values.h"
#include "server/schema/actors.h"

namespace gcs::control {

void PutActorSpec(Context& context, absl::string_view actor_id, absl::string_view spec) {
  EraseLargeValue(context, kActorSpecs, actor_id);
  if (IsLarge(spec.size())) PutLargeValue(context, kActorSpecs, actor_id, std::exchange(spec, ""));
  context.txn.PutBytes(kActorSpecs, actor_id, spec);
}

void EraseActorSpec(Context& context, absl::string_view actor_id) {
  EraseLargeValue(context, kActorSpecs, actor_id);
  context.txn.Erase(kActorSpecs, actor_id);
}

std::string ReadActorSpec(const state::Database& durable, absl::string_view actor_id) {
  const state::Row& row = durable.Find(kActorSpecs, actor_id);
  if (!row) return "";
  return row.value().empty() ? CopyLargeValue(durable, kActorSpecs, actor_id)
                             : std::string(row.value());
}

}  // namespace gcs::control
