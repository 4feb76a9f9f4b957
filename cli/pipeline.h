#pragma once

#include <atomic>
#include <functional>
#include <vector>

#include "absl/time/time.h"
#include "accessors/callbacks.h"
#include "base/executor.h"

namespace gcs::cli {

// Times a number of operations, of which each that completes starts the next.
class Pipeline {
 public:
  // Ends one operation. No two may be called at the same time.
  struct Done {
    void operator()(const absl::Status& status) const { pipeline->Complete(number, status); }
    template <typename T>
    void operator()(const absl::StatusOr<T>& result) const {
      (*this)(result.status());
    }

    Pipeline* pipeline;
    uint64_t number;  // From 0.
  };
  using Operation = std::function<void(Done done)>;

  struct Timing {
    double per_second() const {
      return static_cast<double>(count) / absl::ToDoubleSeconds(elapsed);
    }
    // The latency that this share of the operations stayed within.
    absl::Duration Quantile(double share) const;

    uint64_t count;
    absl::Duration elapsed;
    std::vector<absl::Duration> latencies;  // A sorted, even sample.
  };

  // Blocks. Both numbers must be positive. The first operations start on `starter`. After an error
  // no more start, and it is returned once the others have ended.
  static absl::StatusOr<Timing> Run(uint64_t count, uint64_t in_flight, Operation operation,
                                    Executor&& starter = InlineExecutor());

 private:
  Pipeline(uint64_t count, Operation operation);

  void StartNext();
  void Complete(uint64_t number, const absl::Status& status);

  const uint64_t count_;
  const Operation operation_;
  // Every so many operations, one is timed.
  const uint64_t stride_;
  std::vector<absl::Duration> latencies_;
  std::atomic<uint64_t> next_ = 0;
  // The chains of operations that have not yet ended.
  std::atomic<uint64_t> lanes_ = 0;
  absl::Status failure_;
  StatusCallback finish_;
};

// Distinct for each number, and in no order.
std::string BenchKey(uint64_t number);
// As much of its key as fits, and then filler, so that a reader can tell a wrong one.
std::string BenchValue(absl::string_view key, size_t size);

}  // namespace gcs::cli
