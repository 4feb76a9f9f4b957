#include <atomic>
#include <iostream>

#include "accessors/key_value_accessor.h"
#include "accessors/node_info_accessor.h"
#include "base/async/event_loop.h"
#include "tests/support/live_store.h"
#include "tests/support/proxy.h"

namespace gcs {
namespace {

constexpr int kWriters = 60;

// It counts revisions, and only prints times.
TEST(SlowStoreTest, TheLeaseGrowsAndADeathWaitsBehindFewLargeWrites) {
  RedisProcess redis;
  Must(redis.Start());
  Proxy proxy(redis.port());
  ServerProcess server(kGcsd, {"--store=redis://" + proxy.address()});
  Must(server.Start());
  std::atomic<bool> is_over = false;
  std::atomic<int> written = 0;
  std::function<void()> write;
  const ClientOptions options{.address = server.address(), .timeout = absl::Minutes(5)};
  const auto client = Must(GcsClient::Connect(options));
  const auto writer = Must(GcsClient::Connect(options));
  proxy.Delay(absl::Milliseconds(500));
  EXPECT_TRUE(WaitUntil(
      [&] {
        return std::stoi(redis.Cli({"HGET", "RAYdefault@{RAYdefault@KV}:head", "lease_ms"})) >=
               3000;
      },
      absl::Seconds(30)));

  const auto let_a_node_die = [&](const std::string& id) {
    v1::Node node;
    node.set_id(id);
    node.set_timeout_ms(2000);
    Must(AWAIT(Registration, client->Nodes().AsyncRegister(node, done)));
    const absl::Duration start = MonotonicNow();
    const int before = written;
    ASSERT_TRUE(WaitUntil([&] {
      return Must(AWAIT(v1::Node, client->Nodes().AsyncGet(id, done))).state() ==
             v1::NODE_STATE_DEAD;
    }));
    std::cout << id << ": dead after " << MonotonicNow() - start << "\n";
    // Two seconds and three rounds, each of which takes half a second or more and 20 of these.
    EXPECT_LE(written - before, 8 * 20);
  };
  let_a_node_die("idle");
  write = [&] {
    writer->Kv().AsyncPut("", "k", std::string(900'000, 'x'), [&](const auto& /*result*/) {
      ++written;
      if (!is_over) write();
    });
  };
  for (int i = 0; i < kWriters; ++i) write();
  ASSERT_TRUE(WaitUntil([&] { return written > kWriters; }));
  let_a_node_die("busy");
  is_over = true;
}

}  // namespace
}  // namespace gcs
