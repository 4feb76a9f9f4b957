#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace gcs {
namespace {

spdlog::logger* NewLogger() {
  auto* logger = new spdlog::logger("gcs", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %L %v", spdlog::pattern_time_type::utc);
  return logger;
}

using Sink = std::function<void(Severity, absl::string_view)>;

Sink& OtherSink() {
  static Sink* const sink = new Sink();
  return *sink;
}

}  // namespace

void SetLogSink(Sink sink) { OtherSink() = std::move(sink); }

void WriteLog(Severity severity, absl::string_view line) {
  if (OtherSink()) return OtherSink()(severity, line);
  static spdlog::logger* const logger = NewLogger();
  const auto level = severity == Severity::kInfo      ? spdlog::level::info
                     : severity == Severity::kWarning ? spdlog::level::warn
                                                      : spdlog::level::err;
  logger->log(level, spdlog::string_view_t(line.data(), line.size()));
}

}  // namespace gcs
