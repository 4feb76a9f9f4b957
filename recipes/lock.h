#pragma once

#include <memory>
#include <optional>
#include <string>

#include "../accessors/key_value_accessor.h"

namespace gcs {

struct LockOptions {
  // Each contender has the key NAME/SESSION in this namespace, and the oldest key holds the lock.
  std::string name_space;
  std::string name;
  // That key's value, such as the contender's address.
  std::string value{};
  // How long after its holder has fallen silent the lock passes on.
  absl::Duration ttl = absl::Seconds(10);
};

namespace recipes {
class Contender;
}

// A lock that is granted in the order of asking. A holder can lose it at any time, as by being cut
// off, so it writes through `store.WithFence(fence)`, and checks IsHeld before any other effect.
//
// Any thread may use it. The accessor must outlive it.
class FencedLock {
 public:
  FencedLock(KeyValueAccessor& kv, LockOptions options);
  FencedLock(const FencedLock&) = delete;
  FencedLock& operator=(const FencedLock&) = delete;
  ~FencedLock();

  // Waits for as long as it takes. After an error, or once the lock is lost, it may be called
  // again. FAILED_PRECONDITION while this object holds the lock or waits for it.
  void AsyncAcquire(Callback<v1::Fence> done);
  // Also gives up a wait, whose `done` then gets CANCELLED on this thread.
  void Release();

  // False from before another can have the lock.
  bool IsHeld() const;

 private:
  const std::shared_ptr<recipes::Contender> contender_;
};

// Stands for leader while it exists, and stands again whenever it has lost its place. It is a
// FencedLock that is never given up, so those of one name are the same line.
class Election {
 public:
  // `on_change` may be null. It gets a fence when this candidate leads, and an error when it no
  // longer does, or for good cannot stand. It does not run once the destructor has returned.
  Election(KeyValueAccessor& kv, LockOptions options, Callback<v1::Fence> on_change = nullptr);
  Election(const Election&) = delete;
  Election& operator=(const Election&) = delete;
  ~Election();

  // Nothing unless it leads, and from before another can.
  std::optional<v1::Fence> fence() const;

  // Follows an election without standing. `on_leader` gets the leader's key, with its value, or
  // nothing while there is none.
  static Subscription Observe(KeyValueAccessor& kv, std::string name_space, const std::string& name,
                              std::function<void(const std::optional<v1::KeyValue>&)> on_leader,
                              StatusCallback done);

 private:
  const std::shared_ptr<recipes::Contender> contender_;
};

}  // namespace gcs
