#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace gcs {

// Spells out what could command a terminal or begin a line: control characters, those that turn
// the direction of text, and bytes that are not UTF-8. Those in `kept` stay. Within a JSON string
// the result means the same.
std::string EscapeControls(absl::string_view text, absl::string_view kept = "");

// Drops the sequences that colour a terminal's text, as Ray's tracebacks have them.
std::string WithoutColours(absl::string_view text);

// Cuts the middle out of UTF-8 text that is longer than so many bytes. Most of what stays is its
// end, which is where a traceback has the error.
std::string Abridged(absl::string_view text, size_t max_bytes);

}  // namespace gcs
