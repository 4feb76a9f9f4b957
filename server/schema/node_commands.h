#pragma once

#include "gcs/v1/command.pb.h"
#include "server/schema/schema.h"
#include "server/state/table.h"

namespace gcs::control {

// Soft. By node id and a rising number.
inline constexpr state::Table<v1::NodeCommand> kNodeCommands{kNodeCommandsTable, "node_commands",
                                                             kWatchable};

}  // namespace gcs::control
