#include "server/entities/common/id_prefix.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/compat.h"

namespace gcs::control {

IdPrefix::IdPrefix(absl::string_view typed) {
  if (!absl::ConsumePrefix(&typed, "0x")) text_ = std::string(typed);
  if (typed.empty() || !std::ranges::all_of(typed, absl::ascii_isxdigit)) return;
  ends_in_half_a_byte_ = typed.size() % 2 != 0;
  bytes_ = compat::HexToBytes(absl::StrCat(typed, ends_in_half_a_byte_ ? "0" : ""));
}

bool IdPrefix::MatchesAsText(absl::string_view id) const {
  return text_ && absl::StartsWith(id, *text_);
}

bool IdPrefix::MatchesAsHex(absl::string_view id) const {
  if (!bytes_ || id.size() < bytes_->size()) return false;
  const size_t last = bytes_->size() - 1;
  const int mask = ends_in_half_a_byte_ ? 0xF0 : 0xFF;
  return id.substr(0, last) == absl::string_view(*bytes_).substr(0, last) &&
         ((id[last] ^ bytes_->back()) & mask) == 0;
}

}  // namespace gcs::control
