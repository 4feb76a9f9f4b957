#include <malloc.h>

#include "base/bytes.h"
#include "base/limits.h"
#include "cli/commands/commands.h"
#include "cli/commands/confirmation.h"
#include "cli/output/progress_bar.h"
#include "storage/blob/open.h"
#include "storage/blob/transfer.h"
#include "storage/blob/url_flag.h"

namespace gcs::cli {
namespace {

struct Arguments {
  std::string path;
  blob::Url url;
  bool is_confirmed = false;
};

absl::Status List(const Output& output, const blob::Url& url) {
  GCS_ASSIGN_OR_RETURN(const auto store, blob::Open(url));
  GCS_ASSIGN_OR_RETURN(const std::vector<blob::Object> objects, blob::ListAll(*store, url));
  std::vector<Output::Fields> rows;
  rows.reserve(objects.size());
  for (const auto& [key, size] : objects) {
    const std::string name = key == url.key ? url.name() : key.substr(url.prefix().size());
    // The folder's own marker.
    if (name.empty()) continue;
    rows.push_back({{"name", Printable(name)},
                    {"size", size},
                    {"url", Printable(url.WithKey(key).ToString())}});
  }
  output.PrintResults(rows, {"name", "size"});
  return absl::OkStatus();
}

}  // namespace

void AddBlobCommands(App& app) {
  Arguments& a = app.Make<Arguments>();
  Command blob =
      app.root().Add("blob", "Move files and folders to and from gs://, s3:// or file://");
  const auto add = [&](const char* name, const char* help, auto transfer) {
    return app.AddLocal(blob, name, help, [&app, &a, transfer]() -> absl::Status {
      GCS_ASSIGN_OR_RETURN(const auto store, blob::Open(a.url));
      // Otherwise glibc would keep the buffers that each thread has freed, which doubles the
      // memory.
      mallopt(M_MMAP_THRESHOLD, kMiB);  // NOLINT(concurrency-mt-unsafe): there is one thread.
      const auto run = [&] {
        ProgressBar bar;
        return transfer(*store, std::bind_front(&ProgressBar::Show, &bar));
      };
      GCS_ASSIGN_OR_RETURN(const blob::Amount moved, run());
      app.output().PrintResult({{"objects", moved.objects}, {"bytes", moved.bytes}});
      return absl::OkStatus();
    });
  };

  add("upload", "Put a folder's contents under URL/, or a file at URL",
      [&a](auto& store, auto progress) { return blob::Upload(a.path, store, a.url, progress); })
      .Required("path", "", Into(a.path))
      .Required("url", "", blob::IntoUrl(a.url));
  add("download", "Put what is under URL/ into a folder, or the object at URL into a file",
      [&a](auto& store, auto progress) { return blob::Download(store, a.url, a.path, progress); })
      .Required("url", "", blob::IntoUrl(a.url))
      .Required("path", "", Into(a.path));
  app.AddLocal(blob, "list", "List what is under URL/, or the object at URL",
               [&app, &a] { return List(app.output(), a.url); })
      .Required("url", "", blob::IntoUrl(a.url));
  add("delete", "Delete what is under URL/, or the object at URL",
      [&a](auto& store, auto progress) -> absl::StatusOr<blob::Amount> {
        if (a.url.key.empty() && a.url.scheme == blob::Url::Scheme::kFile) {
          return Invalid("that is the whole file system");
        }
        if (!a.is_confirmed && (a.url.key.empty() || CanAsk())) {
          GCS_RETURN_IF_ERROR(Confirm("delete everything under " + a.url.ToString()));
        }
        return blob::DeleteAll(store, a.url, progress);
      })
      .Required("url", "", blob::IntoUrl(a.url))
      .Flag("-y,--yes", "Do not ask. Without a terminal, only a whole bucket needs this",
            [&a] { a.is_confirmed = true; });
}

}  // namespace gcs::cli
