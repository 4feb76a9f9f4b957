#pragma once

#include "base/status.h"
#include "storage/blob/url.h"

namespace gcs::blob {

// A flag's parser. `url` is a Url, or an optional one.
auto IntoUrl(auto& url) {
  return [&url](const std::string& text) {
    GCS_ASSIGN_OR_RETURN(url, Url::Parse(text));
    return absl::OkStatus();
  };
}

}  // namespace gcs::blob
