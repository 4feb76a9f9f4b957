// Fenced leader election. Start several with different names: one leads and counts up, and when it
// is killed or frozen another takes over. A leader that was replaced cannot write, even if it has
// not yet noticed, because each write is conditional on the revision of the key that it won.
//
//   leader_election SERVER NAME

#include <condition_variable>
#include <iostream>
#include <mutex>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "accessors/await.h"
#include "accessors/key_value_accessor.h"
#include "client/gcs_client.h"

namespace {

constexpr char kNamespace[] = "election";
constexpr char kLeader[] = "leader";
constexpr absl::Duration kTerm = absl::Seconds(1);

// Blocks until this candidate leads, and returns its fencing token.
absl::StatusOr<gcs::Revision> Campaign(gcs::KeyValueAccessor& kv, const std::string& name) {
  std::mutex mutex;
  std::condition_variable changed;
  bool worth_trying = true;
  const gcs::Subscription watch = kv.AsyncSubscribe(
      kNamespace, kLeader,
      [&](const auto& change) {
        const std::lock_guard lock(mutex);
        // A kPut shows the seat to be taken. After anything else, it may be free.
        if (change.type != gcs::ChangeType::kPut) worth_trying = true;
        changed.notify_one();
      },
      /*done=*/nullptr);
  for (;;) {
    {
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return std::exchange(worth_trying, false); });
    }
    const auto put = gcs::Await<gcs::PutResult>([&](auto done) {
      kv.AsyncPut(kNamespace, kLeader, name, {.ttl = kTerm, .condition = gcs::IfAbsent()}, done);
    });
    if (put.ok()) return put->revision;
    if (!absl::IsAlreadyExists(put.status())) return put.status();
  }
}

// Returns why it leads no longer.
absl::Status Lead(gcs::KeyValueAccessor& kv, const std::string& name, gcs::Revision token) {
  for (int count = 1;; ++count) {
    kv.AsyncRenew(kNamespace, kLeader, token, /*done=*/nullptr);
    const auto written = gcs::Await<gcs::Revision>([&](auto done) {
      kv.AsyncTransact(gcs::KeyTransaction()
                           .If(kNamespace, kLeader, gcs::IfRevision(token))
                           .Put(kNamespace, "work", absl::StrCat(name, " ", count)),
                       done);
    });
    if (!written.ok()) return written.status();
    absl::SleepFor(kTerm / 5);
  }
}

absl::Status Run(const std::string& server, const std::string& name) {
  const auto client = gcs::GcsClient::Connect({.address = server, .name = name});
  if (!client.ok()) return client.status();
  for (;;) {
    const absl::StatusOr<gcs::Revision> token = Campaign((*client)->Kv(), name);
    if (!token.ok()) return token.status();
    std::cout << name << " leads with token " << *token << '\n' << std::flush;
    const absl::Status end = Lead((*client)->Kv(), name, *token);
    std::cout << name << " was deposed: " << end << '\n' << std::flush;
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: leader_election SERVER NAME\n";
    return 2;
  }
  const absl::Status end = Run(argv[1], argv[2]);
  std::cerr << argv[2] << ": " << end << "\n";
  return 1;
}
