#pragma once

#include "gcs/v1/kv.pb.h"
#include "server/control/rule.h"
#include "server/control/schema.h"

namespace gcs::control {

void IndexKey(const v1::KeyValue& entry, state::Terms& terms);
// By namespace and key.
inline constexpr state::Table<v1::KeyValue, IndexKey> kKeys{kKeysTable, "keys", kWatchable};

void AddKeyRules(Rules& rules);

void TrackKeyDeadlines(World& world);
// Takes the key of the row, which starts with the namespace.
void EraseKey(Context& context, absl::string_view row_key);

}  // namespace gcs::control
