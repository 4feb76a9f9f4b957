#include "cli/ray_installation.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/status.h"

namespace gcs::cli {
namespace {

// The current directory is left out of the search, since it may hold a folder named ray.
constexpr char kLocateRay[] = R"py(
import importlib.util, sys
sys.path = [entry for entry in sys.path if entry]
spec = importlib.util.find_spec("ray")
print("\nray=" + (spec.origin or "" if spec else ""))
)py";

absl::StatusOr<std::string> OutputOf(const std::string& program, const char* script) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return FileError("run", program);
  const FileDescriptor output(ends[0]);
  pid_t child = 0;
  {
    const FileDescriptor input(ends[1]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input.get(), STDOUT_FILENO);
    const char* const arguments[] = {program.c_str(), "-c", script, nullptr};
    errno = posix_spawnp(&child, program.c_str(), &actions, nullptr,
                         const_cast<char* const*>(arguments), environ);
    const absl::Status failure = errno == 0 ? absl::OkStatus() : FileError("run", program);
    posix_spawn_file_actions_destroy(&actions);
    GCS_RETURN_IF_ERROR(failure);
  }
  absl::StatusOr<std::string> text = ReadAll(output, program);
  int status = 0;
  if (waitpid(child, &status, 0) < 0 || status != 0)
    return Invalid(program, " failed; is it a Python 3?");
  return text;
}

// By the description in gcsd's help. In two halves, it is not in this program too.
bool IsGcsd(absl::string_view program) {
  return absl::StrContains(program, absl::StrCat("The Global Control", " Store's server."));
}

absl::Status Rename(const std::string& from, const std::string& to) {
  return std::rename(from.c_str(), to.c_str()) == 0 ? absl::OkStatus() : FileError("replace", to);
}

absl::Status Remove(const std::string& path) {
  return unlink(path.c_str()) == 0 || errno == ENOENT ? absl::OkStatus()
                                                      : FileError("delete", path);
}

absl::Status WriteProgram(const std::string& path, absl::string_view content) {
  const std::string draft = path + ".new";
  GCS_RETURN_IF_ERROR(Remove(draft));
  absl::Status status = WriteFileSynced(draft, content);
  if (status.ok() && chmod(draft.c_str(), 0755) != 0) status = FileError("set the mode of", draft);
  if (status.ok()) status = Rename(draft, path);
  if (!status.ok()) Remove(draft).IgnoreError();
  return status;
}

// Keeps two of these commands from crossing.
absl::StatusOr<FileDescriptor> LockDirectory(const std::string& path) {
  FileDescriptor directory(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (directory.get() < 0 || flock(directory.get(), LOCK_EX) != 0) return FileError("lock", path);
  return directory;
}

absl::Status Sync(const FileDescriptor& directory, const std::string& path) {
  return fsync(directory.get()) == 0 ? absl::OkStatus() : FileError("sync", path);
}

}  // namespace

RayInstallation::RayInstallation(RayRelease release, const std::string& package)
    : release_(std::move(release)),
      directory_(absl::StrCat(package, "/", kRayServerDirectory)),
      server_(absl::StrCat(directory_, "/", kRayServerName)),
      stock_(server_ + ".stock") {}

absl::StatusOr<RayInstallation> RayInstallation::Find(const std::string& python) {
  GCS_ASSIGN_OR_RETURN(const std::string output, OutputOf(python, kLocateRay));
  const std::vector<std::string> parts = absl::StrSplit(output, "\nray=");
  const std::filesystem::path origin = parts.back().substr(0, parts.back().find('\n'));
  if (parts.size() < 2 || origin.empty()) {
    return NotFound(python, " has no Ray; install it, or name another Python with --python");
  }
  GCS_ASSIGN_OR_RETURN(RayRelease release, RayRelease::OfPackage(origin.parent_path()));
  return RayInstallation(std::move(release), origin.parent_path());
}

absl::StatusOr<bool> RayInstallation::IsEnabled() const {
  GCS_ASSIGN_OR_RETURN(const std::string program, ReadFile(server_));
  return IsGcsd(program);
}

absl::Status RayInstallation::Enable(const std::string& gcsd) const {
  GCS_ASSIGN_OR_RETURN(const std::string ours, ReadFile(gcsd));
  if (!IsGcsd(ours)) return Invalid(gcsd, " is not gcsd");
  GCS_ASSIGN_OR_RETURN(const FileDescriptor lock, LockDirectory(directory_));
  GCS_ASSIGN_OR_RETURN(const std::string present, ReadFile(server_));
  if (present == ours) return absl::OkStatus();
  // After an upgrade of Ray, this also replaces the kept program of the release before.
  if (!IsGcsd(present)) {
    GCS_RETURN_IF_ERROR(WriteProgram(stock_, present));
    GCS_RETURN_IF_ERROR(Sync(lock, directory_));
  }
  GCS_RETURN_IF_ERROR(WriteProgram(server_, ours));
  return Sync(lock, directory_);
}

absl::Status RayInstallation::Disable() const {
  GCS_ASSIGN_OR_RETURN(const FileDescriptor lock, LockDirectory(directory_));
  GCS_ASSIGN_OR_RETURN(const bool is_enabled, IsEnabled());
  if (is_enabled && access(stock_.c_str(), F_OK) != 0) {
    return FailedPrecondition(stock_, " is gone; reinstall Ray to get its own server back");
  }
  GCS_RETURN_IF_ERROR(is_enabled ? Rename(stock_, server_) : Remove(stock_));
  return Sync(lock, directory_);
}

absl::StatusOr<std::string> FindGcsd() {
  std::error_code ignored;
  const auto here = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  // As installed, and as built.
  for (const auto& candidate : {here / "gcsd", here.parent_path() / "server/gcsd"}) {
    if (std::filesystem::exists(candidate, ignored)) return candidate.string();
  }
  return NotFound("there is no gcsd in ", here.string(), "; name one with --gcsd");
}

}  // namespace gcs::cli
