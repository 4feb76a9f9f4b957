// Measures what a checkpoint of a million records costs a server on the memory store, while one
// client overwrites random keys one at a time.
//
//   checkpoint GCSD

#include <atomic>
#include <iostream>

#include "absl/strings/str_format.h"
#include "accessors/admin_accessor.h"
#include "accessors/await.h"
#include "accessors/key_value_accessor.h"
#include "base/async/event_loop.h"
#include "base/program.h"
#include "base/random.h"
#include "base/status.h"
#include "client/gcs_client.h"
#include "tools/process/servers.h"

namespace gcs {
namespace {

constexpr int kRecords = 1'000'000;
constexpr int kRounds = 5;
constexpr size_t kValueBytes = 100;

absl::Status Put(Accessors& store, uint64_t key, Random& random) {
  const std::string value = random.Bytes(kValueBytes);
  return Await<PutResult>(
             [&](auto done) { store.Kv().AsyncPut("", absl::StrCat(key), value, done); })
      .status();
}

absl::StatusOr<absl::Duration> SlowestPut(Accessors& store, Random& random,
                                          absl::FunctionRef<bool()> is_over) {
  absl::Duration slowest;
  while (!is_over()) {
    const absl::Duration start = MonotonicNow();
    GCS_RETURN_IF_ERROR(Put(store, random.Below(kRecords), random));
    slowest = std::max(slowest, MonotonicNow() - start);
  }
  return slowest;
}

absl::StatusOr<double> MebibytesOf(const Process& process, absl::string_view field) {
  GCS_ASSIGN_OR_RETURN(const std::string status,
                       ReadFile(absl::StrCat("/proc/", process.pid(), "/status")));
  return std::stod(status.substr(status.find(field.data()) + field.size())) / 1024;
}

absl::Status MeasureRound(Accessors& store, Random& random) {
  const absl::Duration start = MonotonicNow();
  absl::StatusOr<v1::Checkpoint> written;
  absl::Duration taken;
  std::atomic<bool> is_written = false;
  store.Admin().AsyncCreateCheckpoint([&](const auto& result) {
    written = result;
    taken = MonotonicNow() - start;
    is_written = true;
  });
  // Afterwards the server still has the snapshot to free.
  const auto is_over = [&] { return is_written && MonotonicNow() > start + 1.5 * taken; };
  GCS_ASSIGN_OR_RETURN(const absl::Duration during, SlowestPut(store, random, is_over));
  GCS_RETURN_IF_ERROR(written.status());
  const auto is_as_long = [&] { return MonotonicNow() > start + 3 * taken; };
  GCS_ASSIGN_OR_RETURN(const absl::Duration after, SlowestPut(store, random, is_as_long));
  std::cout << absl::StrFormat("%d MiB in %.2f s; slowest put %.1f ms, and %.1f ms without\n",
                               written->size() / kMiB, absl::ToDoubleSeconds(taken),
                               absl::ToDoubleMilliseconds(during),
                               absl::ToDoubleMilliseconds(after));
  return absl::OkStatus();
}

absl::Status Run(const std::string& gcsd) {
  const TempDir directory;
  const std::string url = "file://" + directory.Path();
  ServerProcess server(gcsd, {"--store=memory:", "--checkpoint-to=" + url, "--keep-checkpoints=1"});
  GCS_RETURN_IF_ERROR(server.Start());
  GCS_ASSIGN_OR_RETURN(const auto client, GcsClient::Connect({.address = server.address()}));
  Random random(1);
  for (int key = 1; key <= kRecords; ++key) {
    client->Kv().AsyncPut("", absl::StrCat(key - 1), random.Bytes(kValueBytes), nullptr);
    if (key % 1000 == 0) GCS_RETURN_IF_ERROR(Put(*client, 0, random));
  }
  GCS_ASSIGN_OR_RETURN(const double before, MebibytesOf(server.process(), "VmRSS:"));
  for (int round = 0; round < kRounds; ++round) GCS_RETURN_IF_ERROR(MeasureRound(*client, random));
  GCS_ASSIGN_OR_RETURN(const double peak, MebibytesOf(server.process(), "VmHWM:"));
  std::cout << absl::StrFormat("memory: %.0f MiB before, %.0f MiB at most\n", before, peak);

  const absl::Duration start = MonotonicNow();
  GCS_RETURN_IF_ERROR(ServerProcess(gcsd, {"--store=memory:", "--restore-from=" + url}).Start());
  std::cout << absl::StrFormat("restored in %.2f s\n",
                               absl::ToDoubleSeconds(MonotonicNow() - start));
  return absl::OkStatus();
}

}  // namespace
}  // namespace gcs

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: checkpoint GCSD\n";
    return 2;
  }
  gcs::SetUpProgram();
  const absl::Status status = gcs::Run(argv[1]);
  if (!status.ok()) std::cerr << "checkpoint: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
