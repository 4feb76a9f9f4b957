#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "proto/json.h"

// Values as people read them.
namespace gcs::cli {

// One line that is safe for a terminal. The field's `name` tells a time from another number.
std::string ToText(absl::string_view name, const Json& value);

// Cuts the binary ones among `ids` to a start that still tells them apart.
void ShortenIds(const std::vector<std::string*>& ids);

// Pads the cells to the width of their columns.
std::string Aligned(const std::vector<std::vector<std::string>>& rows);

}  // namespace gcs::cli
