#pragma once

#include "server/control/rule.h"

namespace gcs::control {

void AddAdminRules(Rules& rules);

}  // namespace gcs::control
