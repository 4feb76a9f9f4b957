#pragma once

#include "gcs/v1/message.pb.h"
#include "server/engine/rule.h"
#include "server/entities/messages/message_bus.h"

namespace gcs::control {

void AddMessageRules(Rules& rules, MessageBus& bus);

void PublishJobError(MessageBus& bus, const v1::JobError& error);

}  // namespace gcs::control
