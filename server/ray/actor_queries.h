#pragma once

#include "server/ray/routes.h"

namespace gcs::ray {

// The methods that read actors.
void AddActorQueryRoutes(Routes& routes);

}  // namespace gcs::ray
