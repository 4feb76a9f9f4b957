// Fenced leader election. Start several with different names: one leads and counts up, and when it
// is killed or frozen another takes over. A leader that was replaced cannot write, even if it has
// not yet noticed, because each write carries its fence.
//
//   leader_election SERVER NAME

#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "gcs/accessors/await.h"
#include "gcs/client/gcs_client.h"
#include "gcs/recipes/lock.h"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: leader_election SERVER NAME\n";
    return 2;
  }
  const std::string name = argv[2];
  const auto client = gcs::GcsClient::Connect({.address = argv[1], .name = name});
  if (!client.ok()) {
    std::cerr << name << ": " << client.status() << "\n";
    return 1;
  }

  const auto announce = [&](const absl::StatusOr<gcs::v1::Fence>& fence) {
    if (fence.ok()) {
      std::cout << name << " leads with token " << fence->create_revision() << '\n' << std::flush;
    } else {
      std::cout << name << " was deposed: " << fence.status() << '\n' << std::flush;
    }
  };
  const gcs::Election election((*client)->Kv(), {"election", "leader", name, absl::Seconds(1)},
                               announce);
  for (int count = 1;; absl::SleepFor(absl::Milliseconds(200))) {
    const std::optional<gcs::v1::Fence> fence = election.fence();
    if (!fence) continue;
    const auto written = gcs::Await<gcs::PutResult>([&](auto done) {
      (*client)->WithFence(*fence)->Kv().AsyncPut("election", "work",
                                                  absl::StrCat(name, " ", count), done);
    });
    if (written.ok()) ++count;
  }
}
