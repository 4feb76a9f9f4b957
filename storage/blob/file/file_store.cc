#include "storage/blob/file/file_store.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/status.h"
#include "storage/blob/local_files.h"

namespace gcs::blob {
namespace {

// With the slash at its end, and empty for the root.
std::string FolderOf(const std::string& key) { return key.substr(0, key.rfind('/') + 1); }
std::string NameOf(const std::string& key) { return key.substr(key.rfind('/') + 1); }

class FileStore final : public Store {
 public:
  explicit FileStore(std::string own_prefix) : own_prefix_(std::move(own_prefix)) {}

  absl::Status Put(const std::string& key, Source source, const PutOptions& options) override {
    GCS_ASSIGN_OR_RETURN(const Folder folder, Folder::Make("/" + FolderOf(key)));
    if (key.ends_with('/')) return absl::OkStatus();
    if (std::error_code unknown; std::filesystem::is_symlink("/" + key, unknown)) {
      return FailedPrecondition("/", key, " is in the way: it is a symbolic link");
    }
    return folder.Publish(NameOf(key), options.create_only,
                          [&](Sink sink) { return Drain(source, sink); });
  }

  absl::Status Get(const std::string& key, Sink sink) override {
    GCS_ASSIGN_OR_RETURN(const FileSource file, FileSource::Open("/" + key));
    return Drain(file, sink);
  }

  absl::StatusOr<uint64_t> SizeOf(const std::string& key) override {
    struct stat facts{};
    if (stat(("/" + key).c_str(), &facts) != 0 && errno != ENOTDIR)
      return FileError("find", "/" + key);
    if (S_ISREG(facts.st_mode)) return facts.st_size;
    return NotFound("/", key, " is no file");
  }

  absl::StatusOr<std::vector<Object>> List(const std::string& prefix) override {
    const std::string folder = FolderOf(prefix);
    if (access(("/" + folder).c_str(), F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR)) {
      return std::vector<Object>();
    }
    GCS_ASSIGN_OR_RETURN(std::vector<Object> found, ListFiles("/" + folder, NameOf(prefix)));
    if (found.empty() && folder == prefix) found.emplace_back();
    for (Object& object : found) object.key.insert(0, folder);
    return found;
  }

  absl::Status Delete(const std::string& key) override {
    GCS_RETURN_IF_ERROR(Remove(key));
    std::string folder = FolderOf(key);
    while (!folder.empty() && folder.starts_with(own_prefix_)) {
      folder.pop_back();
      if (rmdir(("/" + folder).c_str()) != 0 && errno != ENOENT) break;
      folder = FolderOf(folder);
    }
    return absl::OkStatus();
  }

 private:
  // A link to a folder is removed in place of what lies behind it, which is not ours to delete.
  absl::Status Remove(const std::string& key) const {
    std::string path = "/" + key;
    std::error_code ignored;
    size_t slash = key.starts_with(own_prefix_) ? own_prefix_.size() : path.size();
    while ((slash = path.find('/', slash + 1)) != path.npos) {
      if (std::filesystem::is_symlink(path.substr(0, slash), ignored)) path.resize(slash);
    }
    const bool is_gone = unlink(path.c_str()) == 0 || errno == ENOENT || errno == ENOTDIR;
    return is_gone || errno == EISDIR ? absl::OkStatus() : FileError("delete", path);
  }

  const std::string own_prefix_;
};

}  // namespace

std::unique_ptr<Store> OpenFiles(std::string own_prefix) {
  return std::make_unique<FileStore>(std::move(own_prefix));
}

}  // namespace gcs::blob
