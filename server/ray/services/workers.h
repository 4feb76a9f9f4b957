#pragma once

#include "server/ray/transport/routes.h"

namespace gcs::ray {

void AddWorkerRoutes(Routes& routes);

}  // namespace gcs::ray
