#pragma once

#include <deque>
#include <string>

#include "tools/process/servers.h"

namespace gcs {

// A Redis primary with two replicas, and three Sentinels that watch them.
class WatchedRedis {
 public:
  WatchedRedis();

  std::string url() const;
  // As the first Sentinel has it.
  RedisProcess& primary();

  // Both return once another is the primary. A killed one is then started again as its replica.
  void FailOver();
  void KillPrimary();

 private:
  void AwaitReplicas();

  std::deque<RedisProcess> members_;
  const TempDir directory_;
  std::deque<FileDescriptor> reservations_;
  std::vector<std::string> ports_;
  std::deque<Process> sentinels_;
};

}  // namespace gcs
