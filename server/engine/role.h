#pragma once

#include "server/state/committer.h"

namespace gcs::control {

// Where this server stands with its store: whether it leads, and whether it can be sure of that.
// Core changes it on the loop, and everything else only reads it.
struct Role {
  const storage::Backend& backend() const { return committer.backend(); }
  // Whether this server leads, and no other can have replaced it by now.
  bool HoldsLease() const { return leads && backend().HoldsLease(); }
  // Whether a write would now wait for storage for an unknown time.
  bool IsStalled() const { return !HoldsLease() || committer.is_overdue(); }

  const state::Committer& committer;
  // A standby only follows the store, and changes nothing by itself. A server that is restoring a
  // checkpoint does not lead yet either.
  bool leads = false;
  // It has had standbys, and has been without its lease for long.
  bool may_be_replaced = false;
  // The address of the leader that was last seen, or this server's own once it serves.
  std::string leader{};
};

}  // namespace gcs::control
