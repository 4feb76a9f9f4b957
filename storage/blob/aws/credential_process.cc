#include "storage/blob/aws/credential_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "base/bytes.h"
#include "base/files.h"
#include "base/status.h"
#include "storage/blob/aws/config_file.h"

namespace gcs::blob {
namespace {

constexpr absl::Duration kPatience = absl::Minutes(1);
constexpr absl::Duration kLookEvery = absl::Milliseconds(10);
constexpr size_t kMaxComplaintBytes = 400;

absl::StatusOr<pid_t> Spawn(std::vector<std::string>& words, const FileDescriptor& out,
                            const FileDescriptor& err) {
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, out.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, err.get(), STDERR_FILENO);
  // It must not hold the server's sockets or its store's lock, nor inherit its blocked signals.
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error == 0) return child;
  return Invalid("cannot run ", Quoted(words[0]), ": ", std::generic_category().message(error));
}

absl::StatusOr<std::string> Contents(const FileDescriptor& file) {
  lseek(file.get(), 0, SEEK_SET);
  return ReadAll(file, "its output");
}

}  // namespace

absl::StatusOr<std::string> RunCredentialProcess(const Options& options,
                                                 absl::string_view command) {
  GCS_ASSIGN_OR_RETURN(std::vector<std::string> words, SplitWords(command));
  if (words.empty()) return Invalid("it is empty");
  const FileDescriptor out(memfd_create("out", MFD_CLOEXEC));
  const FileDescriptor err(memfd_create("err", MFD_CLOEXEC));
  GCS_ASSIGN_OR_RETURN(const pid_t child, Spawn(words, out, err));
  int ending = 0;
  for (absl::Duration waited; waitpid(child, &ending, WNOHANG) == 0; waited += kLookEvery) {
    options.sleep(kLookEvery);
    if (waited < kPatience && !options.is_cancelled()) continue;
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    return waited < kPatience ? absl::CancelledError("it was cancelled")
                              : Invalid("it did not end within a minute");
  }
  if (ending == 0) return Contents(out);
  const std::string said = Contents(err).value_or("").substr(0, kMaxComplaintBytes);
  return Invalid("it failed: ",
                 Printable(absl::StrReplaceAll(absl::StripAsciiWhitespace(said), {{"\n", " "}})));
}

}  // namespace gcs::blob
