#pragma once

#include "server/ray/transport/routes.h"

namespace gcs::ray {

// The methods that read actors.
void AddActorQueryRoutes(Routes& routes);

}  // namespace gcs::ray
