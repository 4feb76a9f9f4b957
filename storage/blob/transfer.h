#pragma once

#include <functional>
#include <string>
#include <vector>

#include "storage/blob/store.h"
#include "storage/blob/url.h"

// Whole files and folders, eight objects at a time. `store` is the one that the URL opens.
//
// A URL stands for the objects under URL/, whether or not it is written with a slash. Only if there
// are none does it stand for the object of that name. After an error, each object and file is
// either whole or as it was.
namespace gcs::blob {

struct Amount {
  uint64_t objects = 0;
  uint64_t bytes = 0;
};

// Called from several threads, but one at a time.
using Progress = std::function<void(const Amount& done, const Amount& total)>;

// A folder's contents go under URL/. A file becomes the object at the URL, or goes under it by its
// own name if the URL ends in a slash or is a bucket.
absl::StatusOr<Amount> Upload(const std::string& path, Store& store, const Url& url,
                              const Progress& progress = nullptr);

// The inverse. A single object goes into `path` by its own name if that is a folder or ends in a
// slash. If any key would lead out of the folder, nothing is written. NOT_FOUND if there is
// nothing.
absl::StatusOr<Amount> Download(Store& store, const Url& url, const std::string& path,
                                const Progress& progress = nullptr);

absl::StatusOr<std::vector<Object>> ListAll(Store& store, const Url& url);

// NOT_FOUND if there is nothing.
absl::StatusOr<Amount> DeleteAll(Store& store, const Url& url, const Progress& progress = nullptr);

}  // namespace gcs::blob
