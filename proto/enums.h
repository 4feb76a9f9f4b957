#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/generated_enum_reflection.h>

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace gcs {

// An enum value's name without the prefix that all its type's values share, or else its number.
inline std::string ShortName(const google::protobuf::EnumDescriptor* type, int value) {
  const absl::string_view prefix = absl::StripSuffix(type->value(0)->name(), "UNSPECIFIED");
  const auto* named = type->FindValueByNumber(value);
  return named == nullptr ? std::to_string(value)
                          : std::string(absl::StripPrefix(named->name(), prefix));
}

template <typename Enum>
std::string ShortName(Enum value) {
  return ShortName(google::protobuf::GetEnumDescriptor<Enum>(), value);
}

// Such as "out of memory".
template <typename Enum>
std::string Words(Enum value) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(ShortName(value)), {{"_", " "}});
}

}  // namespace gcs
