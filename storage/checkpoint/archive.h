#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "storage/blob/options.h"
#include "storage/blob/store.h"
#include "storage/blob/url.h"
#include "storage/checkpoint/codec.h"
#include "storage/checkpoint/manifest.h"

namespace gcs::checkpoint {

// The checkpoints under one URL. Its methods block, and it touches nothing else that lies there.
class Archive {
 public:
  // The URL may also be that of one checkpoint, which is then the only one that is listed.
  static absl::StatusOr<Archive> Open(const blob::Url& url, blob::Options options = {});
  static bool IsCheckpoint(const blob::Url& url);

  // The names of those that have a manifest, newest first. One whose files lie right under the URL,
  // as after a download, is named ".". A URL that nearly names a checkpoint is an error.
  absl::StatusOr<std::vector<std::string>> List() const;
  absl::StatusOr<Manifest> ReadManifest(const std::string& name) const;
  // Only OK says that the pages were right.
  absl::Status Read(const Manifest& manifest, PageSink pages) const;
  // Reads all of it.
  absl::StatusOr<Manifest> Verify(const std::string& name) const;
  // Verifies the first of List, if there is one. If that is bad, the error names the last good one.
  absl::StatusOr<std::optional<Manifest>> VerifyNewest() const;

  // Completes `manifest`, which gives the cluster, revision and time. `plain_size` is about that of
  // the records. An error from `confirm`, which is asked last, calls the checkpoint off.
  absl::StatusOr<Manifest> Write(Manifest manifest, PageSource pages, uint64_t plain_size,
                                 absl::FunctionRef<absl::Status()> confirm) const;
  // Deletes all but the newest `keep`, and what failed attempts have left before the newest.
  absl::Status Prune(size_t keep) const;

  std::string location() const { return url_.ToString(); }
  std::string UrlOf(const std::string& name) const;

  // `Message` is v1::Checkpoint, which lies above this layer.
  template <typename Message>
  Message Describe(const Manifest& manifest) const {
    Message described;
    described.set_name(Printable(manifest.name));
    described.set_url(Printable(UrlOf(manifest.name)));
    described.set_cluster_id(manifest.cluster_id);
    described.set_revision(manifest.revision);
    described.set_time_ms(absl::ToUnixMillis(manifest.time));
    described.set_is_final(manifest.is_final);
    described.set_records(manifest.records);
    described.set_size(manifest.size);
    return described;
  }

 private:
  struct Entry {
    uint64_t number;
    std::string name;
    bool has_manifest;
  };

  // Newest first.
  absl::StatusOr<std::vector<Entry>> Scan() const;
  std::string KeyOf(const std::string& name, const char* file) const;

  blob::Url url_;
  std::string only_;
  std::unique_ptr<blob::Store> store_;
  std::function<bool()> is_cancelled_;
};

}  // namespace gcs::checkpoint
