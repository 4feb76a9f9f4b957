#pragma once

#include <string>

#include "server/http/window.h"

namespace gcs::http {

// In Prometheus's text format. Without a state to look at, it tells only of the process.
std::string RenderMetrics(Window& window);

}  // namespace gcs::http
