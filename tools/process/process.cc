#include "tools/process/process.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <optional>

#include "absl/time/clock.h"
#include "base/async/event_loop.h"
#include "base/check.h"
#include "base/status.h"

namespace gcs {
namespace {

FileDescriptor MemoryFile() {
  FileDescriptor file(memfd_create("gcs", MFD_CLOEXEC));
  GCS_CHECK(file.get() >= 0);
  return file;
}

std::string Contents(const FileDescriptor& file) {
  return ReadFile(absl::StrCat("/proc/self/fd/", file.get())).value_or("");
}

}  // namespace

bool WaitUntil(absl::FunctionRef<bool()> condition, absl::Duration patience) {
  const absl::Duration give_up = MonotonicNow() + patience;
  while (!condition()) {
    if (MonotonicNow() > give_up) return false;
    absl::SleepFor(absl::Milliseconds(2));
  }
  return true;
}

TempDir::TempDir() : path_(std::filesystem::temp_directory_path() / "gcs-XXXXXX") {
  GCS_CHECK(mkdtemp(path_.data()) != nullptr);
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::Path(absl::string_view name) const {
  return name.empty() ? path_ : absl::StrCat(path_, "/", name);
}

Process::Process(std::vector<std::string> command, absl::string_view input)
    : out_(MemoryFile()), err_(MemoryFile()) {
  const FileDescriptor in = MemoryFile();
  GCS_CHECK(pwrite(in.get(), input.data(), input.size(), 0) == std::ssize(input));
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);

  // Unlike fork, this runs none of gRPC's fork handlers.
  pid_ = _Fork();
  GCS_CHECK(pid_ >= 0);
  if (pid_ != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(in.get(), STDIN_FILENO);
  dup2(out_.get(), STDOUT_FILENO);
  dup2(err_.get(), STDERR_FILENO);
  execvp(arguments[0], arguments.data());
  _exit(127);
}

void Process::Signal(int signal) {
  if (!HasEnded()) kill(pid_, signal);
}

void Process::Freeze() {
  Signal(SIGSTOP);
  Reap(WUNTRACED);
}

void Process::Kill() {
  Signal(SIGKILL);
  Wait();
}

int Process::Wait() {
  Reap(0);
  return exit_code_;
}

bool Process::HasEnded() { return Reap(WNOHANG); }

bool Process::Reap(int options) {
  int status = 0;
  if (exit_code_ < 0 && TEMP_FAILURE_RETRY(waitpid(pid_, &status, options)) == pid_) {
    if (WIFEXITED(status)) exit_code_ = WEXITSTATUS(status);
    if (WIFSIGNALED(status)) exit_code_ = 128 + WTERMSIG(status);
  }
  return exit_code_ >= 0;
}

std::string Process::out() const { return Contents(out_); }
std::string Process::err() const { return Contents(err_); }

absl::StatusOr<std::string> Process::AwaitLine(absl::string_view text) {
  std::optional<std::string> rest;
  WaitUntil([&] {
    const bool ended = HasEnded();
    for (const std::string& output : {out(), err()}) {
      const size_t at = output.find(text.data(), 0, text.size());
      const size_t end = at == output.npos ? at : output.find('\n', at);
      if (end != output.npos) rest = output.substr(at + text.size(), end - at - text.size());
    }
    return rest || ended;
  });
  if (rest) return *rest;
  return Unavailable("the process never printed '", text, "', but: ", out(), err());
}

}  // namespace gcs
