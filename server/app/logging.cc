#include "server/app/logging.h"

#include <grpc/support/log.h>
#include <unistd.h>

#include <cstdio>
#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "base/async/event_loop.h"
#include "base/async/output_thread.h"
#include "base/terminal_text.h"

namespace gcs {
namespace {

constexpr size_t kMaxLineBytes = 4096;

OutputThread& LogThread() {
  static OutputThread* const thread = new OutputThread();
  return *thread;
}

// The limiter calls it from one thread at a time.
LogSink OnLogThread(LogWriter writer) {
  return [writer = std::make_shared<LogWriter>(std::move(writer)), dropped = uint64_t{0}](
             Severity severity, absl::string_view line) mutable {
    const bool is_taken =
        LogThread().Post([writer, dropped, severity, time = absl::Now(), line = std::string(line)] {
          if (dropped > 0)
            (*writer)(Severity::kWarning, time,
                      absl::StrCat(dropped, " lines were dropped while the log was blocked"));
          (*writer)(severity, time, line);
        });
    dropped = is_taken ? 0 : dropped + 1;
  };
}

}  // namespace

void LogLimiter::Write(Severity severity, absl::string_view line, absl::Duration now) {
  const absl::Duration cost = absl::Seconds(1) / kPerSecond;
  const Lock lock(mutex_);
  auto& [full_at, dropped] = budgets_[static_cast<size_t>(severity)];
  // Once it drops, it waits for a second's worth of room, so that it says so seldom.
  if (full_at - now > cost * (kBurst - (dropped > 0 ? kPerSecond : 1))) {
    if (dropped++ == 0) sink_(severity, "there are too many lines like this, so some are dropped");
    return;
  }
  if (dropped > 0) sink_(severity, absl::StrCat(std::exchange(dropped, 0), " lines were dropped"));
  full_at = std::max(full_at, now) + cost;
  sink_(severity, line);
}

void StartLog(LogWriter writer) {
  SetLogSink([limiter = std::make_shared<LogLimiter>(OnLogThread(std::move(writer)))](
                 Severity severity, absl::string_view line) {
    limiter->Write(severity, EscapeControls(line.substr(0, kMaxLineBytes)), MonotonicNow());
  });
  // Its errors are mostly about a peer, such as one that fails its handshake.
  gpr_set_log_function([](gpr_log_func_args* event) {
    const bool is_error = event->severity == GPR_LOG_SEVERITY_ERROR;
    Log(is_error ? Severity::kWarning : Severity::kInfo, "gRPC: ", event->message);
    // An abort follows.
    if (absl::StartsWithIgnoreCase(event->message, "assertion failed")) FlushLog();
  });
}

void FlushLog() { LogThread().Flush(); }

LogWriter StandardLogWriter(bool as_json) {
  return [as_json](Severity severity, absl::Time when, absl::string_view text) {
    const auto index = static_cast<size_t>(severity);
    const std::string time = absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", when, absl::UTCTimeZone());
    const nlohmann::ordered_json event = {{"time", time},
                                          {"level", std::array{"info", "warning", "error"}[index]},
                                          {"message", std::string(text)}};
    const std::string line =
        as_json ? event.dump() : absl::StrCat(time, std::array{" I ", " W ", " E "}[index], text);
    // Not through stdio, which the program's exit would wait for. There is nowhere to report a
    // failure.
    const std::string ended = line + "\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, ended.data(), ended.size());
  };
}

}  // namespace gcs
