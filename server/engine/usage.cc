#include "server/engine/usage.h"

#include "base/limits.h"
#include "server/schema/actors.h"
#include "server/schema/fields.h"
#include "server/schema/groups.h"
#include "server/schema/jobs.h"
#include "server/schema/keys.h"
#include "server/schema/nodes.h"
#include "server/schema/objects.h"
#include "server/schema/tasks.h"
#include "server/schema/workers.h"
#include "server/state/weight.h"

namespace gcs::control {
namespace {

// For each table's id, the number of its records' field `namespace`. Zero if they have none.
constexpr auto kNamespaceFields = [] {
  std::array<int, state::kMaxTables> fields{};
  const auto add = [&]<typename... Table>(const Table&... tables) {
    ((fields[tables.id] = Table::Record::kNamespaceFieldNumber), ...);
  };
  add(kActors, kGroups, kJobs, kKeys, kKeySessions, kNodes, kObjects, kTaskLeases, kTasks,
      kWorkers);
  return fields;
}();

}  // namespace

absl::string_view NamespaceOf(const state::TableSpec& table, const state::Row& row) {
  return row ? ReadField(row.value(), kNamespaceFields[table.id]).bytes : "";
}

Usage::Usage(state::Database& durable) {
  for (const state::TableSpec* table : durable.tables()) {
    if (kNamespaceFields[table->id] == 0) continue;
    durable.ObserveApplied(*table, [this](const state::Change& change) {
      if (change.after) Count(*change.table, change.after, +1);
      if (change.before) Count(*change.table, change.before, -1);
    });
  }
}

int64_t Usage::BytesOf(const state::TableSpec& table, const state::Row& row) {
  if (!row || kNamespaceFields[table.id] == 0) return 0;
  uint64_t bytes = state::Weight(row);
  if (table.id == kActorsTable) {
    bytes += ReadField(row.value(), v1::Actor::kCheckpointBytesFieldNumber).number;
  } else if (table.id == kKeysTable) {
    const uint64_t size = ReadField(row.value(), v1::KeyValue::kValueSizeFieldNumber).number;
    if (size > kLargeBytes) bytes += size;
  }
  return static_cast<int64_t>(bytes);
}

void Usage::Count(const state::TableSpec& table, const state::Row& row, int sign) {
  const absl::string_view name_space = NamespaceOf(table, row);
  auto entry = amounts_.find(name_space);
  if (entry == amounts_.end()) entry = amounts_.try_emplace(std::string(name_space)).first;
  Amount& amount = entry->second;
  const int64_t bytes = sign * BytesOf(table, row);
  amount.bytes += bytes;
  if (table.id == kKeysTable) {
    amount.keys += sign;
    amount.key_bytes += bytes;
  }
  if (amount.bytes == 0) amounts_.erase(entry);
}

}  // namespace gcs::control
