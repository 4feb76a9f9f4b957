#pragma once

#include "absl/strings/str_cat.h"

namespace gcs {

enum class Severity { kInfo, kWarning, kError };

// Writes one line to standard error. Any thread may call it.
void WriteLog(Severity severity, absl::string_view line);

template <typename... Parts>
void Log(Severity severity, const Parts&... parts) {
  WriteLog(severity, absl::StrCat(parts...));
}

}  // namespace gcs
