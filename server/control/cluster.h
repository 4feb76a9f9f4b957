#pragma once

#include "gcs/stored/stored.pb.h"
#include "server/control/schema.h"

namespace gcs::control {

inline constexpr state::Table<stored::Cluster> kCluster{kClusterTable, "cluster", kNotWatchable};
// Written last when a store is filled, so a store without it is never served.
inline constexpr char kClusterKey[] = "cluster";
// An empty record that stands in its place during a restore.
inline constexpr char kRestoringKey[] = "restoring";

}  // namespace gcs::control
