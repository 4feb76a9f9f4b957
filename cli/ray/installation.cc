#include "cli/ray/installation.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <functional>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/bytes.h"
#include "base/files.h"
#include "base/status.h"
#include "cli/subprocess.h"

namespace gcs::cli {
namespace {

// The current directory is left out of the search, since it may hold a folder named ray.
constexpr char kPreamble[] = R"py(
import sys
sys.path = [entry for entry in sys.path if entry]
def answer(text):
    print("\nanswer=" + text)
)py";

constexpr char kLocateRay[] = R"py(
import importlib.util
spec = importlib.util.find_spec("ray")
answer(spec.origin or "" if spec else "")
)py";

// Python has no module for the syncer, but the raylet carries its descriptor.
constexpr char kReadDescriptors[] = R"py(
import ast, pathlib, re
core = pathlib.Path(sys.argv[1], "core")
for module in core.glob("generated/*_pb2.py"):
    for node in ast.walk(ast.parse(module.read_bytes())):
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "AddSerializedFile":
            answer("0x" + ast.literal_eval(node.args[0]).hex())
syncer = re.compile(rb"\n.src/ray/protobuf/ray_syncer\.proto\x12.*?b\x06proto3", re.DOTALL)
for raylet in core.glob("src/ray/raylet/raylet"):
    for found in syncer.findall(raylet.read_bytes())[:1]:
        answer("0x" + found.hex())
)py";

// What the script passes to `answer`. Whatever else a Python prints as it starts is skipped.
absl::StatusOr<std::vector<std::string>> Ask(const std::string& python, const char* script,
                                             const std::string& argument = "") {
  GCS_ASSIGN_OR_RETURN(const std::string output,
                       OutputOf(python, {python, "-c", absl::StrCat(kPreamble, script), argument}));
  std::vector<std::string> answers;
  for (absl::string_view line : absl::StrSplit(output, '\n')) {
    if (absl::ConsumePrefix(&line, "answer=")) answers.emplace_back(line);
  }
  return answers;
}

// It may lack a library, be for another processor, or lie where nothing may be executed.
absl::Status CheckRuns(const std::string& gcsd) {
  const absl::StatusOr<std::string> output = OutputOf(gcsd, {"gcsd", "--version"});
  if (output.ok() && absl::StartsWith(*output, "gcsd ")) return absl::OkStatus();
  return FailedPrecondition(
      "gcsd does not run in Ray's package: ",
      output.ok() ? "it does not tell its version" : output.status().message());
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

// `check` sees the new file before it takes the place of the old.
absl::Status Replace(const std::string& path, absl::string_view content, mode_t mode,
                     const std::function<absl::Status(const std::string& draft)>& check = nullptr) {
  const std::string draft = path + ".new";
  GCS_RETURN_IF_ERROR(Remove(draft));
  absl::Status status = WriteFileSynced(draft, content);
  if (status.ok() && chmod(draft.c_str(), mode) != 0) status = FileError("set the mode of", draft);
  if (status.ok() && check) status = check(draft);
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

RayInstallation::RayInstallation(RayRelease release, std::string python, std::string package)
    : release_(std::move(release)),
      python_(std::move(python)),
      package_(std::move(package)),
      directory_(absl::StrCat(package_, "/", kRayServerDirectory)),
      server_(absl::StrCat(directory_, "/", kRayServerName)),
      stock_(server_ + ".stock"),
      stock_version_(stock_ + ".version") {}

absl::StatusOr<RayInstallation> RayInstallation::Find(const std::string& python) {
  GCS_ASSIGN_OR_RETURN(const std::vector<std::string> origin, Ask(python, kLocateRay));
  if (origin.empty() || origin.back().empty()) {
    return NotFound(python, " has no Ray; install it, or name another Python with --python");
  }
  const std::string package = std::filesystem::path(origin.back()).parent_path();
  GCS_ASSIGN_OR_RETURN(RayRelease release, RayRelease::OfPackage(package));
  return RayInstallation(std::move(release), python, package);
}

absl::StatusOr<google::protobuf::FileDescriptorSet> RayInstallation::ReadDescriptors() const {
  GCS_ASSIGN_OR_RETURN(const std::vector<std::string> files,
                       Ask(python_, kReadDescriptors, package_));
  if (files.empty()) return NotFound(package_, " has no descriptors in core/generated");
  google::protobuf::FileDescriptorSet descriptors;
  for (const std::string& hex : files) {
    GCS_ASSIGN_OR_RETURN(const std::string bytes, FromPrintable(hex));
    if (!descriptors.add_file()->ParseFromString(bytes))
      return DataLoss(package_, " has a damaged descriptor");
  }
  return descriptors;
}

absl::StatusOr<RayInstallation::State> RayInstallation::Inspect(
    const std::optional<std::string>& gcsd) const {
  GCS_ASSIGN_OR_RETURN(const std::string present, ReadFile(server_));
  State state{.is_enabled = IsGcsd(present)};
  if (state.is_enabled && gcsd) {
    GCS_ASSIGN_OR_RETURN(const std::string ours, ReadFile(*gcsd));
    state.is_stale = present != ours;
  }
  // An installer replaces the files that it knows, and leaves ours.
  if (access(stock_.c_str(), F_OK) != 0) return state;
  state.enabled_for = ReadFile(stock_version_).value_or("");
  state.is_reinstalled =
      !state.is_enabled || (!state.enabled_for.empty() && state.enabled_for != release_.text());
  return state;
}

absl::Status RayInstallation::Enable(const std::string& gcsd) const {
  GCS_ASSIGN_OR_RETURN(const std::string ours, ReadFile(gcsd));
  if (!IsGcsd(ours)) return Invalid(gcsd, " is not gcsd");
  GCS_ASSIGN_OR_RETURN(const FileDescriptor lock, LockDirectory(directory_));
  GCS_ASSIGN_OR_RETURN(const std::string present, ReadFile(server_));
  const auto try_and_keep_stock = [&](const std::string& draft) {
    GCS_RETURN_IF_ERROR(CheckRuns(draft));
    if (IsGcsd(present)) return absl::OkStatus();
    // After an upgrade of Ray, this also replaces the kept program of the release before.
    GCS_RETURN_IF_ERROR(Replace(stock_, present, 0755));
    GCS_RETURN_IF_ERROR(Replace(stock_version_, release_.text(), 0644));
    return Sync(lock, directory_);
  };
  // So it also succeeds for a user who may not write there.
  if (present == ours) return CheckRuns(server_);
  GCS_RETURN_IF_ERROR(Replace(server_, ours, 0755, try_and_keep_stock));
  return Sync(lock, directory_);
}

absl::Status RayInstallation::Disable() const {
  GCS_ASSIGN_OR_RETURN(const FileDescriptor lock, LockDirectory(directory_));
  GCS_ASSIGN_OR_RETURN(const State state, Inspect(std::nullopt));
  if (state.is_enabled && access(stock_.c_str(), F_OK) != 0) {
    return FailedPrecondition(stock_, " is gone; reinstall Ray to get its own server back");
  }
  if (state.is_enabled && state.is_reinstalled) {
    return FailedPrecondition(stock_, " is of Ray ", state.enabled_for, "; reinstall Ray ",
                              release_.text(), " to get its own server back");
  }
  GCS_RETURN_IF_ERROR(state.is_enabled ? Rename(stock_, server_) : Remove(stock_));
  GCS_RETURN_IF_ERROR(Remove(stock_version_));
  return Sync(lock, directory_);
}

}  // namespace gcs::cli
