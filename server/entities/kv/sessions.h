#pragma once

#include "server/engine/deadlines.h"
#include "server/engine/rule.h"

namespace gcs::control {

void AddKeySessionRules(Rules& rules);

void TrackKeySessionDeadlines(state::Database& durable, Deadlines& deadlines);
// Its keys are gone from now on. Does nothing unless the session is open.
void EndKeySession(Context& context, absl::string_view session_id);

}  // namespace gcs::control
