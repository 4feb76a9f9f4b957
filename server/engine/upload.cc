#include "server/engine/upload.h"

#include "server/engine/cleanups.h"

namespace gcs::control {
namespace {

constexpr size_t kChunkBytes = 256 * kKiB;

// Commits the chunks from `offset` on that fit in one transaction, and moves it past them.
void StageSome(RuleRunner& runner, StagedValue& value, size_t& offset) {
  runner.Apply([&](Context& context) {
    if (offset == 0) {
      value.id = context.txn.revision();
      StartCleanup(context, Cleanup::kLargeValue, BigEndian(value.id));
    }
    for (; offset < value.source.size() && !context.txn.full(); offset += kChunkBytes) {
      context.txn.PutBytes(kChunks, BigEndian(value.id) + BigEndian(offset),
                           value.source.substr(offset, kChunkBytes));
    }
  });
}

}  // namespace

Upload::Upload(EventLoop& loop, RuleRunner& runner, std::vector<StagedValue> values, Work done)
    : runner_(runner),
      values_(std::move(values)),
      done_(std::move(done)),
      step_(loop, [this] { Step(); }) {
  step_.FireSoon();
}

Upload::~Upload() {
  for (const StagedValue& value : values_) runner_.uploads_.erase(value.id);
}

void Upload::Step() {
  if (current_ == values_.size()) {
    std::exchange(done_, nullptr)();
    return;
  }
  StagedValue& value = values_[current_];
  StageSome(runner_, value, offset_);
  runner_.uploads_.insert(value.id);
  if (offset_ >= value.source.size()) {
    ++current_;
    offset_ = 0;
  }
  runner_.WhenStored(guard_.Wrap([this] { step_.FireSoon(); }));
}

StagedValue StageAtOnce(RuleRunner& runner, absl::string_view value) {
  StagedValue staged{value};
  for (size_t offset = 0; offset < value.size();) StageSome(runner, staged, offset);
  return staged;
}

}  // namespace gcs::control
