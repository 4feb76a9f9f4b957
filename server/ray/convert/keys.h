#pragma once

#include <string>

#include "server/engine/context.h"

namespace gcs::ray {

// Writes a key that Ray's processes expect of the server. `value` must not be large.
absl::Status SetKey(control::Context& context, const std::string& name_space,
                    const std::string& key, const std::string& value);

}  // namespace gcs::ray
