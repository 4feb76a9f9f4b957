#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace gcs {

// Where Ray keeps its server, within its Python package.
inline constexpr char kRayServerName[] = "gcs_server";
inline constexpr char kRayServerDirectory[] = "core/src/ray/gcs";

// A way in which supported releases of Ray differ. The table in ray_release.cc says which releases
// have each, and no other code compares versions.
enum class RayTrait {
  // A channel carries just the addresses of nodes. Its body took the sequence id's field number.
  kNodeAddressChannel,
  // The start of a drain is an export event.
  kDrainEvents,
  // A task's label selector is a message. Before, it was a map of texts.
  kStructuredSelectors,
  // The raylet is asked to stop an actor. Before, the actor's worker was.
  kKillsThroughRaylet,
  // Raylets and workers can present a token.
  kTokens,
  // The metrics agent takes OpenTelemetry unless told otherwise. Before, it took OpenCensus.
  kOpenTelemetryByDefault,
  // The metric of the time to place an actor or a group is in milliseconds. Before, in seconds.
  kPlacementTimeInMs,
  // The syncer's stream carries batches. Before, it carried single messages.
  kBatchedSync,
  // A task's tensor transport is a name. Before, it was an enum.
  kNamedTensorTransport,
  // A node's record has the port of its metrics agent. Before, a flag gave the head's.
  kAgentPortInNodeRecord,
  // Kubernetes can judge tokens, and gives each process its own.
  kKubernetesTokens,
  // One call frees all of a group's bundles on a node.
  kReleasesBundlesTogether,
  // A group that selects GB200 or GB300 accelerators stays within one GPU domain, unasked.
  kImpliedGpuDomain,
  // A channel was removed, and those after it moved up.
  kRenumberedChannels,
  // Workers have export events.
  kWorkerEvents,
  // A token is required unless RAY_AUTH_MODE=disabled, and then none may be presented.
  kTokenByDefault,
  // A head whose server refuses its writes waits as a spare.
  kPassiveHead,
};

// A version of Ray. Support goes by its first two numbers, since patches leave the protocol alone.
class RayRelease {
 public:
  // Takes "2.54.0", and also "3.0.0.dev0".
  static absl::StatusOr<RayRelease> Parse(absl::string_view text);
  // Reads the version of the package in this directory, without running it.
  static absl::StatusOr<RayRelease> OfPackage(const std::string& directory);
  // These two know only the releases that existed when this program was built.
  static std::optional<RayRelease> OfCommit(absl::string_view commit);
  static RayRelease Newest();

  const std::string& text() const { return text_; }

  // A release that is newer than all we know is taken to be like the newest.
  bool Has(RayTrait trait) const;
  bool IsNewerThanKnown() const;

  // FAILED_PRECONDITION for a release from before the oldest that is supported.
  absl::Status CheckNotTooOld() const;
  // FAILED_PRECONDITION, with both versions, if this release would misread the messages that were
  // stored under `writer`.
  absl::Status CheckReadsStoreOf(const RayRelease& writer) const;
  // Likewise, if this release's processes would not understand a server that speaks as `leader`.
  absl::Status CheckIsServedAs(const RayRelease& leader) const;

 private:
  std::string text_;
  std::pair<int, int> number_;
};

}  // namespace gcs
