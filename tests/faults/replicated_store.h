#pragma once

#include <memory>
#include <string>

namespace gcs {

// A real store with replicas, as the fault test sees it.
class ReplicatedStore {
 public:
  // "redis" with Sentinels, or "postgres" with one synchronous replica.
  static std::unique_ptr<ReplicatedStore> Start(const std::string& kind);
  virtual ~ReplicatedStore() = default;

  virtual std::string url() const = 0;
  // Whether a failover keeps all that was acknowledged, even if every server dies with it.
  virtual bool is_synchronous() const = 0;
  // The address of the server that holds the store.
  virtual std::string Holder() = 0;

  // While they are held, no write completes.
  virtual void HoldWrites(bool holds) = 0;
  // Returns when it is safe for the leader to die.
  virtual void ChangePrimary(bool by_kill) = 0;
};

}  // namespace gcs
