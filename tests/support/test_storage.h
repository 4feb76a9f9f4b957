#pragma once

#include <deque>
#include <memory>

#include "storage/local/memory_backend.h"

namespace gcs {

// A store in memory that outlives its backends, and whose commits the test can hold back.
class TestStorage {
 public:
  explicit TestStorage(EventLoop& loop) : loop_(loop) {}

  // Commits that the previous backend left waiting are lost.
  std::unique_ptr<storage::Backend> Open() {
    waiting_.clear();
    held_ = hold_from_the_start;
    return std::make_unique<Backend>(*this);
  }

  void Hold() { held_ = true; }
  void Release() {
    held_ = false;
    while (!waiting_.empty()) ReleaseOne();
  }
  // Lets one batch through, and goes on holding.
  void ReleaseOne() {
    contents.Apply(waiting_.front().first);
    loop_.Post([done = std::move(waiting_.front().second)]() mutable { done(absl::OkStatus()); });
    waiting_.pop_front();
  }
  // Stores the waiting batches, but never says so.
  void StoreSilently() {
    for (const auto& [batch, done] : waiting_) contents.Apply(batch);
    waiting_.clear();
  }
  size_t waiting() const { return waiting_.size(); }

  storage::MemoryContents contents;
  storage::Health health;
  bool lease_is_valid = true;
  bool may_go_back = false;
  bool hold_from_the_start = false;
  // Whether the next server takes over a shared store.
  bool is_shared = false;
  size_t batches = 0;
  size_t largest_batch_writes = 0;
  size_t largest_batch_bytes = 0;

 private:
  class Backend final : public storage::Backend {
   public:
    explicit Backend(TestStorage& storage) : storage_(storage) {}

    absl::StatusOr<Revision> Load(Visitor visit) override {
      return storage::OpenMemory(storage_.loop_, &storage_.contents)->Load(visit);
    }
    bool Start(storage::Owner& owner) override {
      if (storage_.is_shared) storage_.loop_.Post([&owner] { owner.Lead(); });
      return !storage_.is_shared;
    }
    void Commit(storage::Batch batch, Done done) override {
      ++storage_.batches;
      storage_.largest_batch_writes = std::max(storage_.largest_batch_writes, batch.size());
      storage_.largest_batch_bytes = std::max(storage_.largest_batch_bytes, batch.bytes());
      storage_.waiting_.emplace_back(std::move(batch), std::move(done));
      if (!storage_.held_) storage_.ReleaseOne();
    }
    bool HoldsLease() const override { return storage_.lease_is_valid; }
    bool MayGoBack() const override { return storage_.may_go_back; }
    storage::Health health() const override { return storage_.health; }
    std::string location() const override { return "test:"; }

   private:
    TestStorage& storage_;
  };

  EventLoop& loop_;
  bool held_ = false;
  std::deque<std::pair<storage::Batch, storage::Backend::Done>> waiting_;
};

}  // namespace gcs
