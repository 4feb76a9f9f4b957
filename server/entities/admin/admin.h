#pragma once

#include "gcs/v1/admin.pb.h"
#include "server/engine/rule.h"

namespace gcs::control {

v1::ServerStatus DescribeServer(const World& world);

void AddAdminRules(Rules& rules);

}  // namespace gcs::control
