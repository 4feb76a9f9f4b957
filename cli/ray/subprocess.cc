#include "cli/ray/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/status.h"

namespace gcs::cli {

absl::StatusOr<std::string> OutputOf(const std::string& program,
                                     const std::vector<std::string>& arguments) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return FileError("run", program);
  const FileDescriptor output(ends[0]);
  pid_t child = 0;
  {
    const FileDescriptor input(ends[1]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input.get(), STDOUT_FILENO);
    errno = posix_spawnp(&child, program.c_str(), &actions, nullptr, argv.data(), environ);
    const absl::Status failure = errno == 0 ? absl::OkStatus() : FileError("run", program);
    posix_spawn_file_actions_destroy(&actions);
    GCS_RETURN_IF_ERROR(failure);
  }
  absl::StatusOr<std::string> text = ReadAll(output, program);
  int status = 0;
  if (waitpid(child, &status, 0) < 0) return FileError("wait for", program);
  if (WIFSIGNALED(status)) return Invalid(program, " was ended by signal ", WTERMSIG(status));
  if (status != 0) return Invalid(program, " failed with exit code ", WEXITSTATUS(status));
  return text;
}

}  // namespace gcs::cli
