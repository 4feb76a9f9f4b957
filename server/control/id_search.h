#pragma once

#include "server/control/rule.h"

namespace gcs::control {

void AddIdSearchRules(Rules& rules);

}  // namespace gcs::control
