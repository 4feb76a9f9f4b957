#pragma once

#include "server/control/rule.h"

namespace gcs::control {

void AddMessageRules(Rules& rules);

}  // namespace gcs::control
