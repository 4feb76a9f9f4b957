#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/files.h"

// Real processes for the demo, the benchmark and the tests.
namespace gcs {

// Checks `condition` until it holds. Returns false if that takes longer than any run should.
bool WaitUntil(absl::FunctionRef<bool()> condition, absl::Duration patience = absl::Minutes(2));

// A new directory, deleted with this object.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  std::string Path(absl::string_view name = "") const;

 private:
  std::string path_;
};

// A child whose output is collected. It is killed with this object, or with the thread that
// started it.
class Process {
 public:
  // The program is looked up on PATH. `input` is its standard input.
  explicit Process(std::vector<std::string> command, absl::string_view input = "");
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { Kill(); }

  void Signal(int signal);
  // Returns once it has stopped. SIGCONT thaws it.
  void Freeze();
  // Sends SIGKILL and waits.
  void Kill();
  // The exit code, or 128 and the signal that ended it.
  int Wait();
  bool HasEnded();

  std::string out() const;
  std::string err() const;
  // Waits for `text` in either output, and returns the rest of its line. Fails with the output if
  // the process ends first.
  absl::StatusOr<std::string> AwaitLine(absl::string_view text);

  pid_t pid() const { return pid_; }

 private:
  bool Reap(int options);

  FileDescriptor out_;
  FileDescriptor err_;
  pid_t pid_ = -1;
  int exit_code_ = -1;
};

}  // namespace gcs
