#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace gcs {

// Spells out what could command a terminal or begin a line: control characters, those that turn
// the direction of text, and bytes that are not UTF-8. Those in `kept` stay. Within a JSON string
// the result means the same.
std::string EscapeControls(absl::string_view text, absl::string_view kept = "");

}  // namespace gcs
