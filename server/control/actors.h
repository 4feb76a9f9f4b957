#pragma once

#include "server/control/rule.h"

namespace gcs::control {

void AddActorRules(Rules& rules);

}  // namespace gcs::control
