#pragma once

#include <google/protobuf/descriptor.h>

#include <string>

#include "absl/strings/strip.h"

namespace gcs {

// An enum value's name without the prefix that all its type's values share, or else its number.
inline std::string ShortName(const google::protobuf::EnumDescriptor* type, int value) {
  const absl::string_view prefix = absl::StripSuffix(type->value(0)->name(), "UNSPECIFIED");
  const auto* named = type->FindValueByNumber(value);
  return named == nullptr ? std::to_string(value)
                          : std::string(absl::StripPrefix(named->name(), prefix));
}

}  // namespace gcs
