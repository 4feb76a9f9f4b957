#include "storage/local/memory_backend.h"

namespace gcs::storage {
namespace {

class MemoryBackend final : public Backend {
 public:
  MemoryBackend(EventLoop& loop, MemoryContents* contents) : loop_(loop), contents_(contents) {}

  absl::StatusOr<Revision> Load(Visitor visit) override {
    if (contents_ == nullptr) return 0;
    for (const auto& [key, value] : contents_->records) visit(key, value);
    return contents_->revision;
  }

  void Commit(Batch batch, Done done) override {
    if (contents_ != nullptr) contents_->Apply(batch);
    loop_.Post([done = std::move(done)]() mutable { done(absl::OkStatus()); });
  }

  Health health() const override { return {}; }
  std::string location() const override { return "memory:"; }

 private:
  EventLoop& loop_;
  MemoryContents* contents_;
};

}  // namespace

void MemoryContents::Apply(const Batch& batch) {
  for (size_t i = 0; i < batch.size(); ++i) {
    const auto [key, value, note] = batch[i];
    if (value) {
      records.insert_or_assign(std::string(key), std::string(*value));
    } else {
      records.erase(std::string(key));
    }
  }
  revision = batch.revision;
}

std::unique_ptr<Backend> OpenMemory(EventLoop& loop, MemoryContents* contents) {
  return std::make_unique<MemoryBackend>(loop, contents);
}

}  // namespace gcs::storage
