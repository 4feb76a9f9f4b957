#include "storage/blob/transfer.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/bytes.h"
#include "base/mutex.h"
#include "base/status.h"
#include "storage/blob/local_files.h"

namespace gcs::blob {
namespace {

namespace fs = std::filesystem;

constexpr size_t kThreads = 8;
constexpr int kStarts = 3;

struct Item {
  Object object;
  std::string path{};  // Ends in a slash for a folder.
};

// Runs a step for each item, and takes no further one after an error.
class Team {
 public:
  using Count = absl::FunctionRef<void(size_t bytes)>;
  using Step = absl::FunctionRef<absl::Status(const Item& item, Count count)>;

  Team(const Url& url, const std::vector<Item>& items, const Progress& progress)
      : url_(url), items_(items), progress_(progress) {
    total_.objects = items.size();
    for (const Item& item : items) total_.bytes += item.object.size;
  }

  absl::StatusOr<Amount> Run(Step step) {
    {
      std::vector<std::jthread> threads(std::min(kThreads, items_.size()));
      for (std::jthread& thread : threads) thread = std::jthread([&] { Work(step); });
    }
    const Lock lock(mutex_);
    if (!failure_.ok()) return failure_;
    return done_;
  }

 private:
  void Work(Step step) {
    while (const Item* item = Take()) {
      absl::Status status = Attempt(step, *item);
      for (int start = 1; start < kStarts && absl::IsAborted(status); ++start) {
        status = Attempt(step, *item);
      }
      const Lock lock(mutex_);
      failure_.Update(Within(Printable(url_.WithKey(item->object.key).ToString()), status));
    }
  }

  const Item* Take() {
    const Lock lock(mutex_);
    return failure_.ok() && next_ < items_.size() ? &items_[next_++] : nullptr;
  }

  absl::Status Attempt(Step step, const Item& item) {
    uint64_t counted = 0;
    absl::Status status = step(item, [&](size_t bytes) {
      counted += bytes;
      Advance({.bytes = bytes});
    });
    Advance(status.ok() ? Amount{.objects = 1} : Amount{.bytes = -counted});
    return status;
  }

  void Advance(const Amount& by) {
    const Lock lock(mutex_);
    done_.objects += by.objects;
    done_.bytes += by.bytes;
    if (progress_) progress_(done_, total_);
  }

  const Url& url_;
  const std::vector<Item>& items_;
  const Progress& progress_;
  Amount total_;
  Mutex mutex_;
  size_t next_ ABSL_GUARDED_BY(mutex_) = 0;
  Amount done_ ABSL_GUARDED_BY(mutex_);
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);
};

absl::StatusOr<std::vector<Item>> PlanUpload(const std::string& path, const Url& url) {
  std::vector<Item> items;
  std::error_code unknown;
  if (fs::is_directory(path, unknown)) {
    GCS_ASSIGN_OR_RETURN(std::vector<Object> files, ListFiles(path));
    if (files.empty() && !url.key.empty()) files.emplace_back();
    for (const auto& [name, size] : files) {
      items.push_back({{url.prefix() + name, size}, absl::StrCat(path, "/", name)});
    }
  } else {
    if (!fs::exists(path, unknown)) return NotFound("there is no file or folder ", path);
    const bool goes_under = url.ends_in_slash || url.key.empty();
    const std::string key =
        goes_under ? url.prefix() + fs::path(path).filename().string() : url.key;
    // A pipe has no size.
    items.push_back(
        {{key, fs::is_regular_file(path, unknown) ? fs::file_size(path, unknown) : 0}, path});
  }
  for (const Item& item : items) {
    if (url.scheme == Url::Scheme::kFile || IsUtf8(item.object.key)) continue;
    return Invalid("the name ", Quoted(item.path), " is not UTF-8, which a bucket needs");
  }
  return items;
}

// Where the object goes within the target folder.
absl::StatusOr<std::string> PathFor(const Object& object, const Url& url) {
  absl::string_view name = object.key;
  const bool is_inside = absl::ConsumePrefix(&name, url.prefix());
  const bool is_folder =
      name.empty() || absl::EndsWith(name, "/") ||
      (object.size == 0 && absl::ConsumeSuffix(&name, "_$folder$"));  // As Hadoop marks them.
  std::vector<absl::string_view> parts = absl::StrSplit(name, '/', absl::SkipEmpty());
  std::erase(parts, ".");
  if (!is_inside || std::ranges::count(parts, "..") > 0 || absl::StrContains(name, '\0') ||
      (parts.empty() && !is_folder)) {
    return FailedPrecondition("the object ", Quoted(object.key), " has no place within the folder");
  }
  if (is_folder && object.size > 0) {
    return FailedPrecondition("the object ", Quoted(object.key),
                              " has content and a folder's name");
  }
  return absl::StrJoin(parts, "/") + (is_folder ? "/" : "");
}

absl::StatusOr<std::vector<Item>> PlanDownload(const std::vector<Object>& objects, const Url& url) {
  std::map<std::string, const Object*> by_path;
  const auto clash = [](const Object& one, const Object& other) {
    return FailedPrecondition("the objects ", Quoted(one.key), " and ", Quoted(other.key),
                              " cannot both be in one folder");
  };
  for (const Object& object : objects) {
    GCS_ASSIGN_OR_RETURN(const std::string path, PathFor(object, url));
    const auto [place, is_free] = by_path.emplace(path, &object);
    if (!is_free && !path.ends_with('/')) return clash(*place->second, object);
  }
  std::vector<Item> items;
  for (const auto& [path, object] : by_path) {
    const auto below = by_path.lower_bound(path + "/");
    if (below == by_path.end() || !below->first.starts_with(path + "/")) {
      items.push_back({*object, path});
    } else if (object->size > 0) {  // An empty one only marks the folder.
      return clash(*object, *below->second);
    }
  }
  return items;
}

absl::StatusOr<std::vector<Object>> ListSome(Store& store, const Url& url) {
  GCS_ASSIGN_OR_RETURN(std::vector<Object> objects, ListAll(store, url));
  if (objects.empty()) return NotFound("there is nothing at ", Printable(url.ToString()));
  return objects;
}

// Whoever may not list may still read one object.
absl::StatusOr<std::vector<Object>> ListReadable(Store& store, const Url& url) {
  absl::StatusOr<std::vector<Object>> objects = ListSome(store, url);
  if (!absl::IsPermissionDenied(objects.status()) || url.key.empty()) return objects;
  const absl::StatusOr<uint64_t> size = store.SizeOf(url.key);
  // An empty one may only mark a folder.
  if (size.value_or(0) == 0) return objects;
  return std::vector{Object{url.key, *size}};
}

}  // namespace

absl::StatusOr<Amount> Upload(const std::string& path, Store& store, const Url& url,
                              const Progress& progress) {
  GCS_ASSIGN_OR_RETURN(const std::vector<Item> items, PlanUpload(path, url));
  std::error_code unknown;
  const bool is_pipe = fs::is_other(path, unknown);
  return Team(url, items, progress).Run([&](const Item& item, Team::Count count) {
    if (item.path.ends_with('/')) return store.PutBytes(item.object.key, "");
    GCS_ASSIGN_OR_RETURN(const FileSource file, FileSource::Open(item.path));
    const auto read = [&](absl::Span<char> buffer) {
      absl::StatusOr<size_t> bytes = file(buffer);
      count(bytes.value_or(0));
      return bytes;
    };
    const absl::Status status = store.Put(item.object.key, read, {.expected_size = file.size()});
    // A pipe cannot be read from its start again.
    return is_pipe && absl::IsAborted(status) ? Unavailable(status.message()) : status;
  });
}

absl::StatusOr<Amount> Download(Store& store, const Url& url, const std::string& path,
                                const Progress& progress) {
  if (path.empty()) return Invalid("the path is empty");
  GCS_ASSIGN_OR_RETURN(const std::vector<Object> objects, ListReadable(store, url));
  std::vector<Item> items;
  std::string root = path;
  std::error_code unknown;
  if (objects.front().key != url.key) {
    GCS_ASSIGN_OR_RETURN(items, PlanDownload(objects, url));
  } else if (path.ends_with('/') || fs::is_directory(path, unknown)) {
    GCS_ASSIGN_OR_RETURN(items, PlanDownload(objects, url.Parent()));
  } else if (fs::is_other(path, unknown)) {
    return FailedPrecondition(path, " is a device or a pipe, and not a file");
  } else {
    // A link that the caller has named, such as /dev/stdout, stands for its target.
    const fs::path file = fs::exists(path, unknown) ? fs::canonical(path, unknown) : fs::path(path);
    if (unknown) return absl::ErrnoToStatus(unknown.value(), "cannot follow " + path);
    root = file.parent_path();
    items = {{objects.front(), file.filename()}};
  }
  GCS_ASSIGN_OR_RETURN(const Folder target, Folder::Make(root));
  return Team(url, items, progress).Run([&](const Item& item, Team::Count count) {
    const size_t start = item.path.rfind('/') + 1;
    GCS_ASSIGN_OR_RETURN(const Folder folder, target.MakeBelow(item.path.substr(0, start)));
    if (start == item.path.size()) return absl::OkStatus();
    return folder.Publish(item.path.substr(start), /*create_only=*/false, [&](Sink write) {
      return store.Get(item.object.key, [&](absl::string_view bytes) {
        count(bytes.size());
        return write(bytes);
      });
    });
  });
}

absl::StatusOr<std::vector<Object>> ListAll(Store& store, const Url& url) {
  const std::string where = Printable(url.ToString());
  absl::StatusOr<std::vector<Object>> objects = store.List(url.prefix());
  GCS_RETURN_IF_ERROR(Within(where, objects.status()));
  if (!objects->empty() || url.key.empty()) return objects;
  const absl::StatusOr<uint64_t> size = store.SizeOf(url.key);
  if (size.ok()) objects->push_back({url.key, *size});
  if (size.ok() || absl::IsNotFound(size.status())) return objects;
  return Within(where, size.status());
}

absl::StatusOr<Amount> DeleteAll(Store& store, const Url& url, const Progress& progress) {
  if (std::error_code unknown;
      url.scheme == Url::Scheme::kFile && fs::is_symlink("/" + url.key, unknown)) {
    return FailedPrecondition("/", url.key, " is a symbolic link; name what it leads to");
  }
  GCS_ASSIGN_OR_RETURN(const std::vector<Object> objects, ListSome(store, url));
  std::vector<Item> items;
  items.reserve(objects.size());
  for (const Object& object : objects) items.push_back({object});
  return Team(url, items, progress).Run([&](const Item& item, Team::Count count) {
    count(item.object.size);
    return store.Delete(item.object.key);
  });
}

}  // namespace gcs::blob
