#pragma once

#include "gcs/v1/message.pb.h"
#include "server/engine/rule.h"

namespace gcs::control {

void AddMessageRules(Rules& rules);

void PublishJobError(World& world, const v1::JobError& error);

}  // namespace gcs::control
