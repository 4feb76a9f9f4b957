#pragma once

#include <memory>
#include <string>

#include "base/async/strand.h"
#include "base/executor.h"
#include "storage/backend.h"
#include "storage/replication/shared_store.h"
#include "storage/timing.h"

namespace gcs::storage {

struct ReplicaOptions {
  // Random, and never used again.
  std::string id;
  // Where other servers and clients reach this server.
  std::string address;
  std::string location;
  Timing timing;
};

// The backend of one of the servers that share a store. It follows the leader's batches, takes over
// when the leader falls silent, and rewrites what the store has lost. It leads at most once: when
// the store goes on without it, it fails with ABORTED. docs/internals/replication.md has the
// protocol.
std::unique_ptr<Backend> MakeReplica(Executor& loop, std::unique_ptr<Strand> strand,
                                     std::unique_ptr<SharedStore> store, ReplicaOptions options);

}  // namespace gcs::storage
