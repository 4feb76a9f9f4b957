#pragma once

#include <google/protobuf/descriptor.h>

#include <array>
#include <string>
#include <vector>

#include "server/state/view.h"

namespace gcs::control {

// A table whose records have a state, as reports show it.
struct Entity {
  const state::TableSpec& table;
  const google::protobuf::Message& prototype;
  bool is_durable = true;

  const google::protobuf::EnumDescriptor& states() const;
};

absl::Span<const Entity> Entities();
// By the name of its table. Null if there is none.
const Entity* FindEntity(absl::string_view name);

// How many records are in each state, by its name without the prefix. It looks at each leaf of an
// index, so a large table is for another thread.
std::vector<std::pair<std::string, uint64_t>> CountByState(const Entity& entity,
                                                           const state::View& view);

}  // namespace gcs::control
