#include "base/log.h"

#include <iostream>

namespace gcs {
namespace {

using Sink = std::function<void(Severity, absl::string_view)>;

Sink& CurrentSink() {
  static Sink* const sink = new Sink();
  return *sink;
}

}  // namespace

void SetLogSink(Sink sink) { CurrentSink() = std::move(sink); }

void WriteLog(Severity severity, absl::string_view line) {
  if (CurrentSink()) return CurrentSink()(severity, line);
  std::cerr << absl::StrCat("gcs: ", line, "\n");
}

}  // namespace gcs
