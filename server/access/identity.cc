#include "server/access/identity.h"

#include <algorithm>

#include "absl/strings/match.h"

namespace gcs::access {

bool Pattern::Matches(absl::string_view name_space) const {
  return is_prefix ? absl::StartsWith(name_space, text) : name_space == text;
}

bool Identity::May(Use use, Kind kind, absl::string_view name_space) const {
  return std::ranges::any_of(rights, [&](const Right& right) {
    return right.Allows(use, kind) && right.namespaces.Matches(name_space);
  });
}

bool Identity::MaySomewhere(Use use, Kind kind) const {
  return std::ranges::any_of(rights, [&](const Right& right) { return right.Allows(use, kind); });
}

bool Identity::MayEverywhere(Use use, Kind kind) const {
  return std::ranges::any_of(rights, [&](const Right& right) {
    return right.Allows(use, kind) && right.namespaces == Pattern{"", true};
  });
}

bool Identity::MayEverything(Use use) const {
  for (size_t kind = 0; kind < std::size(kKindNames); ++kind) {
    if (!MayEverywhere(use, static_cast<Kind>(kind))) return false;
  }
  return true;
}

}  // namespace gcs::access
