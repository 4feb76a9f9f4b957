#include "server/entities/admin/state_counts.h"

#include "proto/enums.h"
#include "server/schema/actors.h"
#include "server/schema/groups.h"
#include "server/schema/jobs.h"
#include "server/schema/nodes.h"
#include "server/schema/tasks.h"
#include "server/schema/workers.h"

namespace gcs::control {
namespace {

template <typename Table>
Entity Of(const Table& table, bool is_durable = true) {
  return {table, Table::Record::default_instance(), is_durable};
}

}  // namespace

const google::protobuf::EnumDescriptor& Entity::states() const {
  return *prototype.GetDescriptor()->FindFieldByName("state")->enum_type();
}

absl::Span<const Entity> Entities() {
  static const std::array entities = {Of(kNodes),
                                      Of(kJobs),
                                      Of(kWorkers),
                                      Of(kActors),
                                      Of(kGroups),
                                      Of(kTasks),
                                      Of(kTaskEvents, /*is_durable=*/false)};
  return entities;
}

const Entity* FindEntity(absl::string_view name) {
  for (const Entity& entity : Entities()) {
    if (entity.table.name == name) return &entity;
  }
  return nullptr;
}

std::vector<std::pair<std::string, uint64_t>> CountByState(const Entity& entity,
                                                           const state::View& view) {
  const google::protobuf::EnumDescriptor& states = entity.states();
  std::vector<std::pair<std::string, uint64_t>> counts;
  std::vector<std::string> index_keys;
  for (int i = 1; i < states.value_count(); ++i) {
    const int state = states.value(i)->number();
    index_keys.push_back(state::IndexKey(kByState, StateValue(state)));
    counts.emplace_back(ShortName(&states, state), view.index.CountPrefix(index_keys.back()));
  }
  if (entity.table.Builds(kByState)) return counts;
  for (auto at = view.rows.Seek(""); at.valid(); at.Next()) {
    for (size_t i = 0; i < index_keys.size(); ++i) {
      counts[i].second += at.row().HasIndexKeyStartingWith(index_keys[i]) ? 1 : 0;
    }
  }
  return counts;
}

}  // namespace gcs::control
