#pragma once

#include "callbacks.h"
#include "gcs/v1/admin.pb.h"

namespace gcs {

class AdminAccessor {
 public:
  virtual ~AdminAccessor() = default;

  // Answered whatever the state of the storage.
  virtual void AsyncGetStatus(Callback<v1::ServerStatus> done) = 0;
  // Completes once all that was written before is in a checkpoint at the server's --checkpoint-to.
  // A large store may need a longer timeout.
  virtual void AsyncCreateCheckpoint(Callback<v1::Checkpoint> done) = 0;
  // Has the server that gave this status resign for a standby, if it still leads. It does so just
  // after `done`. FAILED_PRECONDITION if it has no standby.
  virtual void AsyncHandOver(const v1::ServerStatus& leader, StatusCallback done) = 0;
  // Up to ten ids that start so, as in v1::FindIdsRequest.
  virtual void AsyncFindIds(std::string table, std::string prefix,
                            Callback<std::vector<std::string>> done) = 0;
};

}  // namespace gcs
