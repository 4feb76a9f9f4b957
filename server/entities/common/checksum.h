#pragma once

#include <cstdint>

#include "absl/strings/string_view.h"

namespace gcs::control {

// FNV-1a. It catches mistakes, in any process and release; there is no secret in it.
struct Checksum {
  void Add(absl::string_view bytes) {
    for (const unsigned char byte : bytes) value = (value ^ byte) * 0x100000001b3;
  }

  uint64_t value = 0xcbf29ce484222325;
};

}  // namespace gcs::control
