#pragma once

#include "server/ray/raylet/peers.h"
#include "server/ray/raylet/raylet_reports.h"
#include "server/ray/transport/routes.h"

namespace gcs::ray {

// What the parts of Ray's front have in common. All of it outlives them.
struct Shared : control::Environment {
  const Settings& settings;
  Routes& routes;
  Raylets& raylets;
  RayletReports& reports;
  Peers& peers;
  // What paces itself may take a share of each.
  size_t network_threads;
};

}  // namespace gcs::ray
