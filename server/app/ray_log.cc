#include "server/app/ray_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "absl/debugging/failure_signal_handler.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/log.h"
#include "base/rotation.h"
#include "base/status.h"
#include "proto/ray_release.h"
#include "server/app/logging.h"

namespace gcs::ray {
namespace {

uint64_t Number(const char* variable, uint64_t fallback) {
  uint64_t number = 0;
  return absl::SimpleAtoi(GetEnvironment(variable).value_or(""), &number) ? number : fallback;
}

absl::Status Redirect(int stream, const std::string& path) {
  if (path.empty()) return absl::OkStatus();
  const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  return file.get() >= 0 && dup2(file.get(), stream) >= 0 ? absl::OkStatus()
                                                          : FileError("open", path);
}

Severity LeastSeverity() {
  const std::string level =
      absl::AsciiStrToLower(GetEnvironment("RAY_BACKEND_LOG_LEVEL").value_or(""));
  if (level == "error" || level == "fatal") return Severity::kError;
  return level == "warning" ? Severity::kWarning : Severity::kInfo;
}

class RayLog {
 public:
  explicit RayLog(std::string path) : path_(std::move(path)) {}

  void Write(Severity severity, absl::Time when, absl::string_view text) const {
    if (severity < least_) return;
    const std::string line = Format(severity, when, text) + "\n";
    const bool is_full =
        !path_.empty() && max_bytes_ > 0 &&
        static_cast<uint64_t>(lseek(STDOUT_FILENO, 0, SEEK_END)) + line.size() > max_bytes_;
    if (is_full) Rotate();
    // Without files the two streams are often one, so an error is then written just once.
    if (severity != Severity::kError || !path_.empty()) Put(STDOUT_FILENO, line);
    if (severity == Severity::kError) Put(STDERR_FILENO, line);
  }

 private:
  static void Put(int stream, const std::string& line) {
    // There is nowhere to report a failure.
    [[maybe_unused]] const ssize_t written = write(stream, line.data(), line.size());
  }

  std::string Format(Severity severity, absl::Time when, absl::string_view text) const {
    const char* letter = severity == Severity::kInfo      ? "I"
                         : severity == Severity::kWarning ? "W"
                                                          : "E";
    std::string time = absl::FormatTime("%Y-%m-%d %H:%M:%E3S", when, absl::LocalTimeZone());
    time[time.rfind('.')] = ',';
    if (!as_json_) {
      return absl::StrCat("[", time, " ", letter, " ", getpid(), " ", getpid(), "] (",
                          kRayServerName, ") ", text);
    }
    const nlohmann::ordered_json line = {{"asctime", time},
                                         {"levelname", letter},
                                         {"message", std::string(text)},
                                         {"component", kRayServerName}};
    return line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }

  // The number goes last: before the suffix, Ray uses it for the logs of a restarted server.
  void Rotate() const {
    RotateFiles([&](int age) { return age == 0 ? path_ : absl::StrCat(path_, ".", age); },
                static_cast<int>(backups_));
    Redirect(STDOUT_FILENO, path_).IgnoreError();
  }

  const std::string path_;
  const Severity least_ = LeastSeverity();
  const bool as_json_ = GetEnvironment("RAY_BACKEND_LOG_JSON") == "1";
  const uint64_t max_bytes_ = Number("RAY_ROTATION_MAX_BYTES", 0);
  const uint64_t backups_ = std::min<uint64_t>(Number("RAY_ROTATION_BACKUP_COUNT", 1), 1'000);
};

}  // namespace

absl::Status SetUpLogs(const std::string& out_path, const std::string& error_path) {
  StartLog(std::bind_front(&RayLog::Write, std::make_shared<RayLog>(out_path)));
  absl::InstallFailureSignalHandler({});
  GCS_RETURN_IF_ERROR(Redirect(STDERR_FILENO, error_path));
  return Redirect(STDOUT_FILENO, out_path);
}

}  // namespace gcs::ray
