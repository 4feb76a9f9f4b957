#pragma once

#include <array>
#include <functional>

#include "absl/time/time.h"
#include "base/log.h"
#include "base/mutex.h"

namespace gcs {

using LogSink = std::function<void(Severity, absl::string_view line)>;

// Passes on a burst of lines of each severity, and after that only so many a second. It says when
// it begins to drop lines, and how many it has dropped. Any thread may call it.
class LogLimiter {
 public:
  static constexpr int kBurst = 1000;
  static constexpr int kPerSecond = 10;

  explicit LogLimiter(LogSink sink) : sink_(std::move(sink)) {}

  void Write(Severity severity, absl::string_view line, absl::Duration now);

 private:
  struct Budget {
    // When the whole burst is allowed again.
    absl::Duration full_at = -absl::InfiniteDuration();
    uint64_t dropped = 0;
  };

  const LogSink sink_;
  Mutex mutex_;
  std::array<Budget, 3> budgets_ ABSL_GUARDED_BY(mutex_);
};

// Writes one line. It runs on the log's own thread, so it may block.
using LogWriter = std::function<void(Severity, absl::Time, absl::string_view line)>;

// Sends the server's log, and gRPC's, to `writer`: limited, and each event as one short line. Lines
// that it does not keep up with are dropped and counted. Call it before any thread is started.
void StartLog(LogWriter writer);
// Call it before the program ends. It waits only briefly for a writer that is blocked.
void FlushLog();

// To standard error, as text or as JSON Lines.
LogWriter StandardLogWriter(bool as_json);

}  // namespace gcs
