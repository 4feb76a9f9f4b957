#pragma once

#include <optional>
#include <string>

#include "server/ray/config/settings.h"

namespace gcs::ray {

struct FrontOptions {
  // Those of the Ray that started this server. Without them, the stored ones or the defaults apply.
  std::optional<Settings> settings{};
  std::string log_directory{};
};

}  // namespace gcs::ray
