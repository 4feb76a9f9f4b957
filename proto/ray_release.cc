#include "proto/ray_release.h"

#include <algorithm>
#include <climits>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/bytes.h"
#include "base/files.h"
#include "base/status.h"

namespace gcs {
namespace {

using Minor = std::pair<int, int>;

struct Difference {
  RayTrait trait;
  Minor first;
  Minor last = {INT_MAX, 0};
  // Set if the trait changes the encoding of a message that the server stores.
  const char* stored = nullptr;
  // Whether a server that differs in the trait could not serve the release.
  bool changes_speech = true;
};

constexpr Difference kDifferences[] = {
    {.trait = RayTrait::kNodeAddressChannel, .first = {2, 51}},
    {.trait = RayTrait::kDrainEvents, .first = {2, 51}, .changes_speech = false},
    {.trait = RayTrait::kStructuredSelectors, .first = {2, 52}, .stored = "label selector"},
    {.trait = RayTrait::kKillsThroughRaylet, .first = {2, 52}},
    {.trait = RayTrait::kTokens, .first = {2, 52}},
    {.trait = RayTrait::kOpenTelemetryByDefault, .first = {2, 52}},
    {.trait = RayTrait::kPlacementTimeInMs, .first = {2, 52}, .changes_speech = false},
    {.trait = RayTrait::kBatchedSync, .first = {2, 53}},
    {.trait = RayTrait::kNamedTensorTransport, .first = {2, 54}, .stored = "tensor transport"},
    {.trait = RayTrait::kAgentPortInNodeRecord, .first = {2, 54}},
    {.trait = RayTrait::kKubernetesTokens, .first = {2, 55}, .changes_speech = false},
    {.trait = RayTrait::kReleasesBundlesTogether, .first = {2, 56}},
    {.trait = RayTrait::kImpliedGpuDomain, .first = {2, 56}, .last = {2, 56}},
    {.trait = RayTrait::kRenumberedChannels, .first = {2, 57}},
    {.trait = RayTrait::kWorkerEvents, .first = {2, 58}, .changes_speech = false},
    // A server that Ray did not start has flags of its own for tokens.
    {.trait = RayTrait::kTokenByDefault, .first = {2, 61}, .changes_speech = false},
    {.trait = RayTrait::kPassiveHead, .first = {2, 61}, .changes_speech = false},
};

struct Known {
  absl::string_view version;
  absl::string_view commit;
};

// Oldest first. `./dev test-ray all` runs on the last patch of each minor.
constexpr Known kKnown[] = {
    {"2.50.0", "276c75c1c3e4"}, {"2.50.1", "7cf6817996f5"}, {"2.51.0", "b6b1fac66b27"},
    {"2.51.1", "eeb38c79c1af"}, {"2.51.2", "9ac1e61c0226"}, {"2.52.0", "9527a555280f"},
    {"2.52.1", "4ebdc0abe5e5"}, {"2.53.0", "0de211850589"}, {"2.54.0", "48bd1f8fa43d"},
    {"2.54.1", "8768a329d23e"}, {"2.55.0", "58af3fc5cad7"}, {"2.55.1", "237c2455ebb1"},
    {"2.56.0", "637fd0622053"}, {"2.56.1", "067298175746"}, {"2.57.0", "4464bbb6e21b"},
    {"2.57.1", "a31dca199683"}, {"2.58.0", "cec0a091b126"}, {"2.58.1", "4c7892ef427b"},
    {"2.58.2", "e9825a2c16c2"}, {"2.59.0", "dd83c3a703a5"}, {"2.60.0", "b7f4259e944b"},
    {"2.60.1", "359e4e7a2ab0"}, {"2.61.0", "57eb4449db0f"},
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
  for (const Known& known : kKnown) {
    if (absl::StartsWith(commit, known.commit)) return *Parse(known.version);
  }
  return std::nullopt;
}

RayRelease RayRelease::Newest() { return *Parse(std::rbegin(kKnown)->version); }

bool RayRelease::Has(RayTrait trait) const {
  return std::ranges::any_of(kDifferences, [&](const Difference& row) {
    return row.trait == trait && row.first <= number_ && number_ <= row.last;
  });
}

bool RayRelease::IsNewerThanKnown() const { return number_ > Newest().number_; }

absl::Status RayRelease::CheckNotTooOld() const {
  const RayRelease oldest = *Parse(kKnown[0].version);
  if (number_ >= oldest.number_) return absl::OkStatus();
  return FailedPrecondition("Ray ", text_, " is too old: gcsd serves Ray ", oldest.text_,
                            " and later, whose raylets speak another protocol");
}

absl::Status RayRelease::CheckReadsStoreOf(const RayRelease& writer) const {
  for (const Difference& row : kDifferences) {
    if (row.stored == nullptr || Has(row.trait) == writer.Has(row.trait)) continue;
    return FailedPrecondition("the store was written under Ray ", writer.text_, ", and Ray ", text_,
                              " would misread the ", row.stored, " of its actors; go back to Ray ",
                              writer.text_, ", or start a new cluster on an empty store");
  }
  return absl::OkStatus();
}

absl::Status RayRelease::CheckIsServedAs(const RayRelease& leader) const {
  const auto differs = [&](const Difference& row) {
    return row.changes_speech && Has(row.trait) != leader.Has(row.trait);
  };
  if (std::ranges::none_of(kDifferences, differs)) return absl::OkStatus();
  return FailedPrecondition(
      "the store's leader serves Ray ", leader.text_, ", which Ray ", text_,
      " would not understand; stop the other servers of the store, and start this head first");
}

}  // namespace gcs
