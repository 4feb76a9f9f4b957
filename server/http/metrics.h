#pragma once

#include <string>

#include "server/http/loop_inspector.h"

namespace gcs::http {

// In Prometheus's text format. Without a state to look at, it tells only of the process.
std::string RenderMetrics(LoopInspector& inspector);

}  // namespace gcs::http
