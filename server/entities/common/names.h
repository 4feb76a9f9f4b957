#pragma once

#include "server/engine/context.h"

// The names of actors and groups, each unique in its namespace. `what` is as in checks.h.
namespace gcs::control {

// No row for a name that is free, or that nothing could have.
state::Row FindNamed(Context& context, const state::TableSpec& table, absl::string_view name_space,
                     absl::string_view name);

absl::StatusOr<state::Row> RequireNamed(Context& context, const state::TableSpec& table,
                                        absl::string_view what, absl::string_view name_space,
                                        absl::string_view name);

// An empty name is always free.
absl::Status RequireFreeName(Context& context, const state::TableSpec& table,
                             absl::string_view what, absl::string_view name_space,
                             absl::string_view name);

}  // namespace gcs::control
