#pragma once

#include "gcs/v1/kv.pb.h"
#include "server/schema/schema.h"
#include "server/state/table.h"

namespace gcs::control {

// Marks the keys that have a time to live, so that the others need not be decoded to find out.
inline constexpr state::Index kExpires{'t'};

inline void IndexKey(const v1::KeyValue& entry, state::Terms& terms) {
  terms.Add(kByNode, entry.lifetime().node_id());
  terms.Add(kByJob, entry.lifetime().job_id());
  if (entry.lifetime().ttl_ms() != 0) terms.Add(kExpires, "y");
}

// By namespace and key.
inline constexpr state::Table<v1::KeyValue, IndexKey> kKeys{kKeysTable, "keys", kWatchable};

}  // namespace gcs::control
