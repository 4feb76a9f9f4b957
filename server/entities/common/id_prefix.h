#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace gcs::control {

// The start of an id as people type it: as text, or as hex digits with or without 0x.
class IdPrefix {
 public:
  explicit IdPrefix(absl::string_view typed);

  bool Matches(absl::string_view id) const { return MatchesAsText(id) || MatchesAsHex(id); }
  bool MatchesAsText(absl::string_view id) const;
  bool MatchesAsHex(absl::string_view id) const;

  // The lowest ids that match in each way, if it can be read so.
  const std::optional<std::string>& text() const { return text_; }
  const std::optional<std::string>& bytes() const { return bytes_; }

 private:
  std::optional<std::string> text_;
  std::optional<std::string> bytes_;
  bool ends_in_half_a_byte_ = false;
};

}  // namespace gcs::control
