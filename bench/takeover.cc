// Measures the time from a signal to the leader until the next write succeeds, with one standby on
// Redis or PostgreSQL and default settings.
//
//   takeover GCSD

#include <algorithm>
#include <array>
#include <iostream>

#include "absl/strings/str_format.h"
#include "accessors/admin_accessor.h"
#include "accessors/await.h"
#include "accessors/key_value_accessor.h"
#include "accessors/task_info_accessor.h"
#include "base/async/event_loop.h"
#include "base/program.h"
#include "base/status.h"
#include "client/gcs_client.h"
#include "tools/process/postgres.h"
#include "tools/process/servers.h"

namespace gcs {
namespace {

constexpr int kRounds = 5;

class Pair {
 public:
  Pair(const std::string& gcsd, const std::string& store)
      : servers_{ServerProcess(gcsd, {"--store=" + store}),
                 ServerProcess(gcsd, {"--store=" + store})} {}

  absl::Status Start() {
    GCS_RETURN_IF_ERROR(servers_[0].Start());
    GCS_RETURN_IF_ERROR(servers_[1].StandBy());
    const std::string addresses = servers_[0].address() + "," + servers_[1].address();
    GCS_ASSIGN_OR_RETURN(client_, GcsClient::Connect({.address = addresses}));
    return absl::OkStatus();
  }

  // Half of them keys, and half tasks.
  absl::Status GrowTo(int records) {
    const std::string value(100, 'x');
    for (; records_ < records; records_ += 2) {
      v1::Task task;
      task.set_id(absl::StrCat(records_));
      task.set_payload(value);
      client_->Tasks().AsyncAdd(task, nullptr);
      client_->Kv().AsyncPut("", task.id(), value, nullptr);
      if (records_ % 10'000 == 0) GCS_RETURN_IF_ERROR(Write().status());
    }
    return absl::OkStatus();
  }

  absl::StatusOr<absl::Duration> TimeTakeover(int signal) {
    GCS_RETURN_IF_ERROR(AwaitStandby());
    ServerProcess& leader = servers_[std::exchange(leader_, 1 - leader_)];
    const absl::Duration start = MonotonicNow();
    leader.process().Signal(signal);
    // The old leader may still answer one. A new one's revisions jump to the time in microseconds.
    GCS_ASSIGN_OR_RETURN(const PutResult before, last_write_);
    do {
      GCS_RETURN_IF_ERROR(Write().status());
    } while (last_write_->revision < before.revision + 100'000);
    const absl::Duration taken = MonotonicNow() - start;
    GCS_RETURN_IF_ERROR(leader.StandBy());
    return taken;
  }

 private:
  absl::StatusOr<PutResult> Write() {
    return last_write_ =
               Await<PutResult>([&](auto done) { client_->Kv().AsyncPut("", "k", "v", done); });
  }

  absl::Status AwaitStandby() {
    GCS_ASSIGN_OR_RETURN(const PutResult written, Write());
    const bool has_caught_up = WaitUntil([&] {
      const auto status =
          Await<v1::ServerStatus>([&](auto done) { client_->Admin().AsyncGetStatus(done); });
      return status.ok() && std::ranges::any_of(status->standbys(), [&](const auto& standby) {
               return standby.revision() >= written.revision;
             });
    });
    return has_caught_up ? absl::OkStatus() : Unavailable("the standby does not catch up");
  }

  std::array<ServerProcess, 2> servers_;
  int leader_ = 0;
  std::unique_ptr<GcsClient> client_;
  int records_ = 0;
  absl::StatusOr<PutResult> last_write_;
};

absl::Status Measure(const std::string& gcsd, const char* kind, const std::string& store) {
  Pair pair(gcsd, store.substr(0, store.find('?')));
  GCS_RETURN_IF_ERROR(pair.Start());
  std::cout << "On " << kind << "\nrecords  signal   ms: least  median  most\n";
  for (const int records : {1'000, 1'000'000}) {
    GCS_RETURN_IF_ERROR(pair.GrowTo(records));
    for (const int signal : {SIGKILL, SIGTERM}) {
      std::array<double, kRounds> times{};
      for (double& time : times) {
        GCS_ASSIGN_OR_RETURN(const absl::Duration taken, pair.TimeTakeover(signal));
        time = absl::ToDoubleMilliseconds(taken);
      }
      std::ranges::sort(times);
      std::cout << absl::StrFormat("%7d  %s  %10.0f  %6.0f  %4.0f\n", records,
                                   signal == SIGKILL ? "SIGKILL" : "SIGTERM", times.front(),
                                   times[kRounds / 2], times.back());
    }
  }
  return absl::OkStatus();
}

absl::Status Run(const std::string& gcsd) {
  RedisProcess redis;
  GCS_RETURN_IF_ERROR(redis.Start());
  GCS_RETURN_IF_ERROR(Measure(gcsd, "Redis", redis.url()));
  PostgresProcess postgres;
  GCS_RETURN_IF_ERROR(postgres.Start());
  return Measure(gcsd, "PostgreSQL", postgres.url());
}

}  // namespace
}  // namespace gcs

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: takeover GCSD\n";
    return 2;
  }
  gcs::SetUpProgram();
  const absl::Status status = gcs::Run(argv[1]);
  if (!status.ok()) std::cerr << "takeover: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
