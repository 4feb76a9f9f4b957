#pragma once

#include <google/protobuf/descriptor.h>

#include "absl/types/span.h"
#include "server/access/identity.h"
#include "server/state/table.h"

namespace gcs::access {

// How gcs.v1 names the records of one kind.
struct KindSpec {
  Kind kind;
  // The table in which `id_field` names a row. Null if the kind has none.
  const state::TableSpec* table = nullptr;
  absl::string_view id_field{};
  // For a record that does not choose its namespace: the field that names the record whose it
  // takes.
  absl::string_view parent_field{};
};

const KindSpec& SpecOf(Kind kind);
const KindSpec& KindServedBy(const google::protobuf::ServiceDescriptor& service);
// Null unless the field holds ids. As in node_ids or preferred_node_id, `name` may have more.
const KindSpec* KindNamedBy(absl::string_view name);

}  // namespace gcs::access
