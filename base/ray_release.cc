#include "base/ray_release.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/bytes.h"
#include "base/files.h"
#include "base/status.h"

namespace gcs {
namespace {

struct Tested {
  absl::string_view version;
  absl::string_view commit;
};

// Oldest first. `./dev test --all` runs tests/ray on each.
constexpr Tested kTested[] = {
    {"2.54.0", "48bd1f8fa43d"},
    {"2.60.0", "b7f4259e944b"},
    {"2.61.0", "57eb4449db0f"},
};

}  // namespace

absl::StatusOr<RayRelease> RayRelease::Parse(absl::string_view text) {
  const std::vector<absl::string_view> parts = absl::StrSplit(text, '.');
  RayRelease release;
  release.text_ = std::string(text);
  if (parts.size() < 3 || Printable(text) != text ||
      !absl::SimpleAtoi(parts[0], &release.number_.first) ||
      !absl::SimpleAtoi(parts[1], &release.number_.second)) {
    return Invalid(Quoted(text), " is not a version of Ray");
  }
  return release;
}

absl::StatusOr<RayRelease> RayRelease::OfPackage(const std::string& directory) {
  const std::string path = directory + "/_version.py";
  GCS_ASSIGN_OR_RETURN(const std::string source, ReadFile(path));
  for (const absl::string_view line : absl::StrSplit(source, '\n')) {
    const std::vector<absl::string_view> parts = absl::StrSplit(line, absl::ByAnyChar("\"'"));
    if (parts.size() == 3 && parts[0] == "version = ") return Parse(parts[1]);
  }
  return Invalid(path, " names no version");
}

std::optional<RayRelease> RayRelease::OfCommit(absl::string_view commit) {
  for (const Tested& tested : kTested) {
    if (absl::StartsWith(commit, tested.commit)) return *Parse(tested.version);
  }
  return std::nullopt;
}

RayRelease RayRelease::Newest() { return *Parse(std::rbegin(kTested)->version); }

std::string RayRelease::ListTested() {
  return absl::StrJoin(kTested, ", ", [](std::string* list, const Tested& tested) {
    absl::StrAppend(list, tested.version);
  });
}

bool RayRelease::IsTested() const {
  return std::ranges::count(kTested, text_, &Tested::version) > 0;
}

}  // namespace gcs
