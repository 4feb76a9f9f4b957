#pragma once

#include <deque>
#include <map>
#include <memory>

#include "storage/local/memory_backend.h"
#include "storage/replication/shared_store.h"
#include "tests/simulation/universe.h"

namespace gcs::simulation {

// A model of a shared store, with a network in front that loses and delays things.
class Store {
 public:
  struct Listing {
    Revision revision;
    absl::Duration until;
  };
  struct Data {
    storage::Head head{};
    int renewed_on = 0;
    storage::MemoryContents records{};
    std::deque<storage::LogEntry> log{};
    std::vector<storage::Batch> staged{};
    std::map<std::string, Listing> standbys{};
  };

  explicit Store(Universe& universe);

  // Use it on a Fiber. While `is_cut_off`, its packets are lost.
  std::unique_ptr<storage::SharedStore> Connect(const bool& is_cut_off);

  const Data& data() const { return data_; }
  // As a failover or a restart: another process has this data, and every connection breaks.
  void Become(Data data);

  bool is_down = false;
  bool is_full = false;
  // Whether requests and replies are now and then lost, or a request comes seconds late.
  bool is_flaky = false;

 private:
  class Link;

  Universe& universe_;
  const size_t log_entries_;
  const bool compacts_;
  Data data_;
  int process_ = 1;
  absl::Duration started_ = -absl::Hours(1);
};

}  // namespace gcs::simulation
