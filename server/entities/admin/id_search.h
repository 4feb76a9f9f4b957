#pragma once

#include "server/engine/rule.h"

namespace gcs::control {

void AddIdSearchRules(Rules& rules);

}  // namespace gcs::control
