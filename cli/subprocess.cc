#include "cli/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "base/files.h"
#include "base/status.h"

namespace gcs::cli {

Subprocess::~Subprocess() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

absl::StatusOr<std::string> Subprocess::Start(const std::string& program,
                                              const std::vector<std::string>& arguments) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return FileError("run", program);
  const FileDescriptor output(ends[0]);
  {
    const FileDescriptor input(ends[1]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input.get(), STDOUT_FILENO);
    errno = posix_spawnp(&id_, program.c_str(), &actions, nullptr, argv.data(), environ);
    const absl::Status failure = errno == 0 ? absl::OkStatus() : FileError("run", program);
    posix_spawn_file_actions_destroy(&actions);
    GCS_RETURN_IF_ERROR(failure);
  }
  return ReadAll(output, program);
}

absl::StatusOr<std::string> OutputOf(const std::string& program,
                                     const std::vector<std::string>& arguments) {
  Subprocess helper;
  GCS_ASSIGN_OR_RETURN(std::string text, helper.Start(program, arguments));
  int status = 0;
  if (waitpid(std::exchange(helper.id_, 0), &status, 0) < 0) return FileError("wait for", program);
  if (WIFSIGNALED(status)) return Invalid(program, " was ended by signal ", WTERMSIG(status));
  if (status != 0) return Invalid(program, " failed with exit code ", WEXITSTATUS(status));
  return text;
}

std::string OwnDirectory() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
}

absl::StatusOr<std::string> FindGcsd() {
  std::error_code ignored;
  const std::filesystem::path here = OwnDirectory();
  // As installed, and as built.
  for (const auto& candidate : {here / "gcsd", here.parent_path() / "server/gcsd"}) {
    if (std::filesystem::exists(candidate, ignored)) return candidate.string();
  }
  return NotFound("there is no gcsd in ", here.string());
}

}  // namespace gcs::cli
