#pragma once

#include "server/engine/role.h"
#include "server/engine/rule.h"
#include "server/engine/stats.h"
#include "server/engine/tables.h"
#include "server/entities/admin/checkpoints.h"

namespace gcs::control {

// What AdminService shows of the server, and what it can have the server do. It belongs to the
// loop.
struct Admin {
  v1::ServerStatus DescribeServer() const;

  const Options& options;
  const Tables& tables;
  const Role& role;
  const Stats& stats;
  // Has the server resign, and begin again as a standby. Null if it cannot.
  std::function<void()> step_down;
  // Null unless this server leads and writes checkpoints.
  Checkpoints* checkpoints = nullptr;
  // Adds what only a runtime's front knows. Null unless this server leads.
  std::function<void(v1::ServerStatus&)> describe_runtime = nullptr;
  // Null unless this server writes or reads a history.
  std::function<void(v1::ServerStatus&)> describe_history = nullptr;
};

void AddAdminRules(Rules& rules, const Admin& admin);

}  // namespace gcs::control
