#pragma once

#include "gcs/v1/kv.pb.h"
#include "server/schema/schema.h"
#include "server/state/table.h"

namespace gcs::control {

// Marks the keys that have a time to live, so that the others need not be decoded to find out.
inline constexpr state::Index kExpires{'t'};
inline constexpr state::Index kBySession{'S'};

inline void IndexKeyValue(const v1::KeyValue& entry, state::IndexKeys& index_keys) {
  index_keys.Add(kByNode, entry.lifetime().node_id());
  index_keys.Add(kByJob, entry.lifetime().job_id());
  index_keys.Add(kBySession, entry.lifetime().session_id());
  if (entry.lifetime().ttl_ms() != 0) index_keys.Add(kExpires, "y");
}

// By namespace and key.
inline constexpr state::Table<v1::KeyValue, IndexKeyValue> kKeys{kKeysTable, "keys", kWatchable};

inline void IndexKeySession(const v1::KeySession& session, state::IndexKeys& index_keys) {
  if (session.ended()) index_keys.Add(kEnded, kYes);
}

// A session's row outlasts its keys, so that a server which knows no sessions refuses a store in
// which it would take them for permanent.
inline constexpr state::Table<v1::KeySession, IndexKeySession> kKeySessions{
    kKeySessionsTable, "key_sessions", kNotWatchable};

}  // namespace gcs::control
