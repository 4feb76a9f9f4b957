#pragma once

#include "server/ray/raylet/peers.h"
#include "server/ray/transport/routes.h"

namespace gcs::ray {

// What the parts of Ray's front have in common. All of it outlives them.
struct Shared : control::Environment {
  const Settings& settings;
  Routes& routes;
  Raylets& raylets;
  Peers& peers;
};

}  // namespace gcs::ray
