#include "server/http/page_files.h"

namespace gcs::http {

absl::Span<const PageFile> PageFiles() {
  static constexpr PageFile kFiles[] = {
      {
          "/",
          "text/html; charset=utf-8",
#include "server/http/index.html.inc"
      },
      {
          "/page/icon.svg",
          "image/svg+xml",
#include "server/http/icon.svg.inc"
      },
      {
          "/page/style.css",
          "text/css; charset=utf-8",
#include "server/http/style.css.inc"
      },
      {
          "/page/main.js",
          "text/javascript; charset=utf-8",
#include "server/http/main.js.inc"
      },
      {
          "/page/records.js",
          "text/javascript; charset=utf-8",
#include "server/http/records.js.inc"
      },
      {
          "/page/shared.js",
          "text/javascript; charset=utf-8",
#include "server/http/shared.js.inc"
      },
  };
  return kFiles;
}

}  // namespace gcs::http
