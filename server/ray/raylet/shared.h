#pragma once

#include "server/ray/config/settings.h"
#include "server/ray/raylet/peers.h"
#include "server/ray/transport/routes.h"

namespace gcs::ray {

// What the parts of Ray's front have in common. All of it outlives them.
struct Shared {
  control::World& world;
  const Settings& settings;
  control::RuleRunner& runner;
  Routes& routes;
  Peers& peers;
};

}  // namespace gcs::ray
