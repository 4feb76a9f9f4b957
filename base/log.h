#pragma once

#include <functional>

#include "absl/strings/str_cat.h"

namespace gcs {

enum class Severity { kInfo, kWarning, kError };

// Sends the log there instead of to standard error. Call it before any thread is started.
void SetLogSink(std::function<void(Severity, absl::string_view line)> sink);

// Writes one line. Any thread may call it.
void WriteLog(Severity severity, absl::string_view line);

template <typename... Parts>
void Log(Severity severity, const Parts&... parts) {
  WriteLog(severity, absl::StrCat(parts...));
}

}  // namespace gcs
