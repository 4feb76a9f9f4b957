#pragma once

#include <string>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "gcs/v1/command.pb.h"

namespace gcs::control {

// How the server gets things done on one kind of node, so that the drivers serve Ray's nodes and
// our own alike. CommandSender calls it on the loop, outside any transaction, and only with what is
// durable.
class Runtime {
 public:
  using Done = absl::AnyInvocable<void(absl::StatusOr<v1::NodeCommandResult>)>;

  virtual ~Runtime() = default;

  // Whether its nodes choose among themselves where an actor runs, so that any may be asked first.
  virtual bool PlacesActors() const = 0;

  // Whether the live node takes commands now.
  virtual bool Reaches(const std::string& node_id) const = 0;

  // `done` may be null. It runs on the loop after this has returned, with the node's answer, or
  // with an error if it is not known what the node did. It may give up on `prepare_bundles`,
  // `commit_bundles` and `lease_worker`, and on the others only when their node or worker is dead.
  virtual void Send(const std::string& node_id, v1::NodeCommand command, Done done) = 0;
};

}  // namespace gcs::control
