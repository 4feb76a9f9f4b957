// Measures one client against one gcsd, on each kind of store, and checks every reply.
//
//   throughput GCSD

#include <iostream>

#include "absl/strings/str_format.h"
#include "accessors/await.h"
#include "accessors/key_value_accessor.h"
#include "accessors/task_info_accessor.h"
#include "base/event_loop.h"
#include "base/program.h"
#include "base/status.h"
#include "client/gcs_client.h"
#include "tools/process/servers.h"

namespace gcs {
namespace {

constexpr int kOperations = 500'000;
constexpr int kInFlight = 1024;
constexpr size_t kValueBytes = 100;

// Keeps kInFlight operations under way: each one that completes starts the next.
class Load {
 public:
  // It must call Done when operation number `i` has completed.
  using Operation = std::function<void(int i, Load& load)>;

  static absl::StatusOr<double> OperationsPerSecond(Operation operation) {
    Load load(std::move(operation));
    const absl::Duration start = MonotonicNow();
    GCS_RETURN_IF_ERROR(Await([&](StatusCallback done) {
      load.finish_ = std::move(done);
      for (int i = 0; i < kInFlight; ++i) load.operation_(i, load);
    }));
    return kOperations / absl::ToDoubleSeconds(MonotonicNow() - start);
  }

  void Done(const absl::Status& status) {
    failure_.Update(status);
    const int next = kInFlight + completed_++;
    if (next < kOperations) operation_(next, *this);
    if (completed_ == kOperations) std::exchange(finish_, nullptr)(failure_);
  }

  // A callback that only checks for success.
  auto Check() {
    return [this](const auto& result) { Done(result.status()); };
  }

 private:
  explicit Load(Operation operation) : operation_(std::move(operation)) {}

  const Operation operation_;
  StatusCallback finish_;
  absl::Status failure_;
  int completed_ = 0;
};

// Distinct, and in no order.
std::string Id(int i) { return absl::StrCat(absl::Hex(i * uint64_t{0x9E3779B97F4A7C15})); }

absl::Status Measure(const std::string& gcsd, const char* label, const std::string& store) {
  ServerProcess server(gcsd, {"--store=" + store});
  GCS_RETURN_IF_ERROR(server.Start());
  GCS_ASSIGN_OR_RETURN(const auto client, GcsClient::Connect({.address = server.address()}));
  KeyValueAccessor& kv = client->Kv();
  TaskInfoAccessor& tasks = client->Tasks();
  const std::string value(kValueBytes, 'v');
  const Load::Operation operations[] = {
      [&](int i, Load& load) { kv.AsyncPut("bench", Id(i), value, load.Check()); },
      [&](int i, Load& load) {
        kv.AsyncGet("bench", Id(i), [&](const absl::StatusOr<v1::KeyValue>& entry) {
          load.Done(entry.ok() && entry->value() != value ? DataLoss("wrong value")
                                                          : entry.status());
        });
      },
      [&](int i, Load& load) {
        v1::Task task;
        task.set_id(Id(i));
        task.set_payload(value);
        tasks.AsyncAdd(std::move(task), load.Check());
      },
      [&](int i, Load& load) {
        tasks.AsyncUpdate(Id(i), {.state = v1::TASK_STATE_RUNNING}, load.Check());
      }};
  std::cout << absl::StrFormat("%-8s", label);
  for (const Load::Operation& operation : operations) {
    GCS_ASSIGN_OR_RETURN(const double rate, Load::OperationsPerSecond(operation));
    std::cout << absl::StrFormat("%13.0f", rate) << std::flush;
  }
  std::cout << '\n';
  return absl::OkStatus();
}

absl::Status MeasureAll(const std::string& gcsd) {
  std::cout << absl::StrFormat("Operations a second: %d each, %d in flight, %d-byte values\n",
                               kOperations, kInFlight, kValueBytes)
            << absl::StrFormat("%-8s%13s%13s%13s%13s\n", "store", "key put", "key get", "task add",
                               "task update");
  const TempDir directory;
  RedisProcess redis;
  GCS_RETURN_IF_ERROR(Measure(gcsd, "memory", "memory:"));
  GCS_RETURN_IF_ERROR(Measure(gcsd, "disk", "disk:" + directory.Path()));
  GCS_RETURN_IF_ERROR(redis.Start());
  return Measure(gcsd, "Redis", redis.url());
}

}  // namespace
}  // namespace gcs

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: throughput GCSD\n";
    return 2;
  }
  gcs::SetUpProgram();
  const absl::Status status = gcs::MeasureAll(argv[1]);
  if (!status.ok()) std::cerr << "throughput: " << status << "\n";
  return status.ok() ? 0 : 1;
}
