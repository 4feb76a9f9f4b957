#pragma once

#include "callbacks.h"
#include "gcs/v1/admin.pb.h"
#include "gcs/v1/history.pb.h"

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

  // These two need a server with a history. The first tells its extent and its gaps.
  virtual void AsyncGetHistory(v1::GetHistoryRequest /*request*/,
                               Callback<v1::GetHistoryReply> done) {
    NotImplemented("AsyncGetHistory", done);
  }
  virtual void AsyncListTimeline(v1::HistoryFilter /*filter*/, bool /*newest_first*/,
                                 PageOptions /*page*/, Callback<Page<v1::HistoryEvent>> done) {
    NotImplemented("AsyncListTimeline", done);
  }
};

}  // namespace gcs
