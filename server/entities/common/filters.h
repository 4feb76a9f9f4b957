#pragma once

#include <google/protobuf/generated_enum_reflection.h>

#include "server/entities/common/checks.h"
#include "server/schema/schema.h"

namespace gcs::control {

// For a filter with a job, a node and a state.
template <typename Filter>
absl::StatusOr<state::Selector> Select(const state::TableSpec& table, const Filter& filter) {
  GCS_RETURN_IF_ERROR(CheckOptionalIds({{"node", filter.node_id()}, {"job", filter.job_id()}}));
  GCS_RETURN_IF_ERROR(CheckEnum("the state", filter.state(), [](int state) {
    return google::protobuf::GetEnumDescriptor<decltype(Filter().state())>()->FindValueByNumber(
               state) != nullptr;
  }));
  return state::Selector{&table}
      .Where(kByNode, filter.node_id())
      .Where(kByJob, filter.job_id())
      .Where(kByState, StateValue(filter.state()));
}

}  // namespace gcs::control
