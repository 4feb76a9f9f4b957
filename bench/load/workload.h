#pragma once

#include <initializer_list>
#include <map>
#include <string>

#include "absl/functional/function_ref.h"
#include "base/status.h"
#include "cli/pipeline.h"

namespace gcs::bench {

using cli::Pipeline;

inline constexpr char kNamespace[] = "bench";
inline constexpr size_t kValueBytes = 100;

struct Arguments {
  std::string Key(uint64_t number) const { return prefix + cli::BenchKey(number); }
  std::string Value(uint64_t number) const { return cli::BenchValue(Key(number), kValueBytes); }

  std::string address;
  std::string token;
  int64_t server_pid = 0;
  // For a takeover, in which the server above is the standby.
  int64_t leader_pid = 0;
  std::string leader_address;
  uint64_t count = 1;
  uint64_t in_flight = 1024;
  uint64_t subscribers = 100;
  // How many a listing must yield, or how many actors there are.
  uint64_t records = 0;
  std::string prefix;
  // Between two changes of a raylet's resources.
  absl::Duration period = absl::Milliseconds(500);
  // Of a steady state.
  absl::Duration window = absl::Seconds(1);
};

// Each checks every reply, and prints its figures.
using Workloads = std::map<std::string, absl::Status (*)(const Arguments&)>;
void AddClientWorkloads(Workloads& workloads);
void AddEtcdWorkloads(Workloads& workloads);
void AddNodeWorkloads(Workloads& workloads);
void AddQueueWorkloads(Workloads& workloads);
void AddRayKeyWorkloads(Workloads& workloads);
void AddRayMessageWorkloads(Workloads& workloads);
void AddClusterWorkloads(Workloads& workloads);

// As one line of JSON.
void Print(std::initializer_list<std::pair<std::string, double>> figures);

// Measures from when it is made.
class Meter {
 public:
  explicit Meter(const Arguments& arguments);

  double seconds() const;
  // Of all the server's threads.
  double server_cpu_seconds() const;
  // Of its first thread, which runs the state.
  double loop_cpu_seconds() const;
  double server_mebibytes() const;

 private:
  const int64_t pid_;
  const absl::Duration start_;
  double cpu_at_start_ = 0;
  double loop_cpu_at_start_ = 0;
};

// Runs `work`, and prints when it began, how long it took and what it cost the server, under names
// that start with the phase's.
absl::Status RunPhase(const Arguments& arguments, const std::string& phase,
                      absl::FunctionRef<absl::Status()> work);

// Runs `count` operations, and prints their rate, median latency and cost to the server.
absl::Status Measure(const Arguments& arguments, Pipeline::Operation operation,
                     Executor&& starter = InlineExecutor());

inline absl::Status Expect(bool is_right) {
  return is_right ? absl::OkStatus() : DataLoss("a reply is wrong");
}

// A callback that ends the operation, with an error unless `is_right` says so of the reply.
template <typename IsRight>
auto Checking(Pipeline::Done done, IsRight is_right) {
  return [done, is_right](const auto& reply) {
    done(reply.ok() ? Expect(is_right(*reply)) : reply.status());
  };
}

// For failures in the background, which make every figure worthless.
void ExitUnlessOk(const absl::Status& status);

}  // namespace gcs::bench
