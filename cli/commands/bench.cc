#include "accessors/key_value_accessor.h"
#include "base/bytes.h"
#include "cli/commands/commands.h"
#include "cli/pipeline.h"

namespace gcs::cli {
namespace {

constexpr char kNamespace[] = "bench";
constexpr uint64_t kMaxCount = 1'000'000'000;
constexpr uint64_t kMaxInFlight = 100'000;
// Well within what the client library lets be under way.
constexpr uint64_t kMaxBytesInFlight = 512 * kMiB;

struct Arguments {
  uint64_t count = 100'000;
  uint64_t in_flight = 1024;
  uint64_t value_size = 100;
  bool keep = false;
};

Command::Parser IntoRange(uint64_t& target, uint64_t least, uint64_t most) {
  return [&target, least, most](const std::string& text) {
    GCS_RETURN_IF_ERROR(ParseValue(text, target));
    return target >= least && target <= most ? absl::OkStatus()
                                             : Invalid("use ", least, " to ", most);
  };
}

absl::StatusOr<Pipeline::Timing> Put(KeyValueAccessor& kv, const Arguments& a) {
  return Pipeline::Run(a.count, a.in_flight, [&](Pipeline::Done done) {
    const std::string key = BenchKey(done.number);
    kv.AsyncPut(kNamespace, key, BenchValue(key, a.value_size), done);
  });
}

absl::StatusOr<Pipeline::Timing> Get(KeyValueAccessor& kv, const Arguments& a) {
  return Pipeline::Run(a.count, a.in_flight, [&](Pipeline::Done done) {
    kv.AsyncGet(kNamespace, BenchKey(done.number), [&a, done](const auto& entry) {
      const std::string key = BenchKey(done.number);
      const bool is_wrong = entry.ok() && entry->value() != BenchValue(key, a.value_size);
      done(is_wrong ? DataLoss("key ", Quoted(key), " has changed") : entry.status());
    });
  });
}

// One by one, since the namespace may hold other keys.
absl::Status Remove(KeyValueAccessor& kv, const Arguments& a) {
  const auto remove = [&](Pipeline::Done done) {
    kv.AsyncDelete(kNamespace, BenchKey(done.number), done);
  };
  return Pipeline::Run(a.count, Arguments().in_flight, remove).status();
}

absl::Status Measure(const Output& output, KeyValueAccessor& kv, Arguments a, bool reads) {
  a.in_flight = std::min({a.in_flight, a.count, kMaxBytesInFlight / (a.value_size + 1) + 1});
  absl::StatusOr<Pipeline::Timing> timing = Put(kv, a);
  if (reads && timing.ok()) timing = Get(kv, a);
  if (timing.ok()) {
    const auto micros = [](absl::Duration time) -> uint64_t {
      return absl::ToInt64Microseconds(time);
    };
    output.PrintResult({{"count", a.count},
                        {"in_flight", a.in_flight},
                        {"value_size", a.value_size},
                        {"elapsed_us", micros(timing->elapsed)},
                        {"operations_per_second", static_cast<uint64_t>(timing->per_second())},
                        {"latency_p50_us", micros(timing->Quantile(0.5))},
                        {"latency_p99_us", micros(timing->Quantile(0.99))}});
  }
  absl::Status status = timing.status();
  if (!a.keep && !absl::IsDeadlineExceeded(status)) {
    status.Update(Within("cannot remove the keys", Remove(kv, a)));
  }
  return status;
}

}  // namespace

void AddBenchCommands(App& app) {
  Arguments& a = app.Make<Arguments>();
  Command bench = app.root().Add("bench", "Measure the server with keys in the namespace `bench`");
  const auto add = [&](const char* name, const char* help, bool reads) {
    app.Add(bench, name, help,
            [&, reads](Accessors& store) { return Measure(app.output(), store.Kv(), a, reads); })
        .Optional("--count", "How many keys. Default: 100000", IntoRange(a.count, 1, kMaxCount))
        .Optional("--in-flight", "How many calls are under way, within 512 MiB. Default: 1024",
                  IntoRange(a.in_flight, 1, kMaxInFlight))
        .Optional("--value-size", "In bytes. Default: 100",
                  IntoRange(a.value_size, 0, kMaxValueBytes))
        .Flag("--keep", "Leave the keys in the store", [&] { a.keep = true; });
  };
  add("put", "Time writing distinct keys, and then remove them", /*reads=*/false);
  add("get", "Write keys, time reading and checking them, and then remove them", /*reads=*/true);
}

}  // namespace gcs::cli
