#pragma once

#include <deque>
#include <map>
#include <string>

#include "accessors/subscription.h"
#include "base/mutex.h"
#include "base/random.h"
#include "tests/faults/history.h"

namespace gcs {

class KeyValueAccessor;

// Reads, writes, swaps and deletes a few keys through several clients, which also subscribe to
// them, and records it all. It must outlive the clients, whose callbacks may run on any thread.
class Traffic {
 public:
  explicit Traffic(uint64_t seed) : random_(seed) {}

  void AddClient(const std::string& name, KeyValueAccessor& kv);
  // Starts an operation on each client that has fewer than two under way.
  void Step();
  // Reads each key through each client.
  void ReadAll();

  // Whether every call has completed.
  bool IsIdle() const;
  // Whether each subscriber has heard of the last acknowledged write.
  bool AreSubscribersUpToDate() const;
  // Whether each subscriber's copy is what its client has last read.
  bool DoCopiesMatchReads() const;
  size_t writes_done() const;
  History history() const;

 private:
  struct Client {
    std::string name;
    KeyValueAccessor& kv;
    int under_way = 0;
    // What it has last read, and what its subscription has told it.
    std::map<std::string, History::Value> known{};
    std::map<std::string, History::Value> copy{};
    bool is_synced = false;
    uint64_t heard = 0;
  };

  History::Operation Choose(Client& client) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Start(Client& client, History::Operation operation);
  void Finish(Client& client, size_t index, const absl::Status& status, uint64_t revision,
              History::Value read = {});
  void Note(Client& client, History::Notification notification);

  mutable Mutex mutex_;
  Random random_ ABSL_GUARDED_BY(mutex_);
  std::deque<Client> clients_;
  History history_ ABSL_GUARDED_BY(mutex_);
  uint64_t time_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t last_revision_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t writes_done_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace gcs
