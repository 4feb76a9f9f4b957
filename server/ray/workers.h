#pragma once

#include "server/ray/routes.h"

namespace gcs::ray {

void AddWorkerRoutes(Routes& routes);

}  // namespace gcs::ray
