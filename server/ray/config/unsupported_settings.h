#pragma once

#include "absl/types/span.h"

namespace gcs::ray {

// An entry of Ray's configuration that Ray's own server acts on, and gcsd does not. Raylets and
// workers may still read it.
struct UnsupportedSetting {
  const char* name;
  const char* reason;
  // It turns a feature on, and so asks for nothing while it is false.
  bool is_switch = false;
};

// tests/ray/test_settings.py checks that each entry of a release is in here, is honoured, or is
// known to concern only other processes.
absl::Span<const UnsupportedSetting> UnsupportedSettings();

}  // namespace gcs::ray
