#include "server/http/page_files.h"

namespace gcs::http {

absl::Span<const PageFile> PageFiles() {
  static constexpr PageFile kFiles[] = {
#include "server/http/page_files.inc"
  };
  return kFiles;
}

}  // namespace gcs::http
