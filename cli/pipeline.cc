#include "cli/pipeline.h"

#include <algorithm>

#include "accessors/await.h"
#include "base/async/event_loop.h"
#include "base/status.h"

namespace gcs::cli {
namespace {

constexpr uint64_t kMaxSamples = 50'000;

}  // namespace

absl::Duration Pipeline::Timing::Quantile(double share) const {
  return latencies[static_cast<size_t>(share * static_cast<double>(latencies.size() - 1))];
}

Pipeline::Pipeline(uint64_t count, Operation operation)
    : count_(count),
      operation_(std::move(operation)),
      stride_(count / kMaxSamples + 1),
      latencies_((count - 1) / stride_ + 1) {}

absl::StatusOr<Pipeline::Timing> Pipeline::Run(uint64_t count, uint64_t in_flight,
                                               Operation operation, Executor&& starter) {
  Pipeline pipeline(count, std::move(operation));
  const uint64_t lanes = pipeline.lanes_ = std::min(count, in_flight);
  const absl::Duration start = MonotonicNow();
  GCS_RETURN_IF_ERROR(Await([&](StatusCallback done) {
    pipeline.finish_ = std::move(done);
    starter.Post([&pipeline, lanes] {
      for (uint64_t lane = 0; lane < lanes; ++lane) pipeline.StartNext();
    });
  }));
  const absl::Duration elapsed = MonotonicNow() - start;
  std::ranges::sort(pipeline.latencies_);
  return Timing{count, elapsed, std::move(pipeline.latencies_)};
}

void Pipeline::StartNext() {
  if (const uint64_t number = next_++; number < count_) {
    if (number % stride_ == 0) latencies_[number / stride_] = -MonotonicNow();
    operation_({this, number});
  } else if (--lanes_ == 0) {
    std::exchange(finish_, nullptr)(failure_);
  }
}

void Pipeline::Complete(uint64_t number, const absl::Status& status) {
  if (number % stride_ == 0) latencies_[number / stride_] += MonotonicNow();
  if (!status.ok()) {
    failure_.Update(status);
    next_ = count_;
  }
  StartNext();
}

std::string BenchKey(uint64_t number) {
  return absl::StrCat(absl::Hex(number * 0x9E3779B97F4A7C15, absl::kZeroPad16));
}

std::string BenchValue(absl::string_view key, size_t size) {
  std::string value(size, '.');
  key.copy(value.data(), size);
  return value;
}

}  // namespace gcs::cli
