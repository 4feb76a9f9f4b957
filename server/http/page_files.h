#pragma once

#include "absl/types/span.h"

namespace gcs::http {

// One of the files in page/, which the build puts into the program.
struct PageFile {
  const char* path;
  const char* type;
  const char* content;
};

absl::Span<const PageFile> PageFiles();

}  // namespace gcs::http
