#include <atomic>
#include <deque>
#include <thread>

#include "base/log.h"
#include "tests/storage/opened.h"
#include "tests/support/certificates.h"
#include "tests/support/watched_redis.h"

namespace gcs::storage {
namespace {

constexpr char kPrefix[] = "RAYdefault@{RAYdefault@KV}:";

using RedisKindsTest = StorageTest;

TEST_F(RedisKindsTest, TlsChecksTheHostNameAndPresentsACertificate) {
  Authority authority;
  const TlsFiles server = authority.Issue("DNS:localhost");
  const TlsFiles client = authority.Issue();
  FileDescriptor reservation;
  const std::string port = absl::StrCat(ReservePort(reservation));
  RedisProcess redis({"--tls-port", port, "--tls-cert-file", server.certificate, "--tls-key-file",
                      server.key, "--tls-ca-cert-file", server.ca});
  Must(redis.Start());
  const std::string trusting = ":" + port + "?grace=600ms&ca=" + client.ca;
  const std::string mutual = trusting + "&cert=" + client.certificate + "&key=" + client.key;

  EXPECT_OK(OpenUrl("rediss://localhost" + mutual).Commit(Puts(1, {{"a", "1"}})));
  EXPECT_FAILS(TryOpen("rediss://127.0.0.1" + mutual), kUnavailable, "address mismatch");
  EXPECT_OK(TryOpen("rediss://127.0.0.1" + mutual + "&server-name=localhost"));
  EXPECT_FAILS(TryOpen("rediss://localhost" + mutual + "&server-name=other"), kUnavailable,
               "hostname mismatch");
  EXPECT_FAILS(TryOpen("rediss://localhost" + trusting), kUnavailable);
  EXPECT_FAILS(TryOpen("rediss://localhost:" + port), kUnavailable, "certificate");
}

TEST_F(RedisKindsTest, ThePasswordFileOfALimitedUserIsReadAgainOnReconnecting) {
  RedisProcess redis;
  Must(redis.Start());
  redis.Cli(
      {"ACL", "SETUSER", "gcs", "on", ">first-secret", "~RAYdefault@*", "+@all", "-@dangerous"});
  const std::string file = redis.directory().Path("password");
  Must(WriteFileSynced(file, "first-secret\n"));
  const std::string url = "redis://gcs@" + redis.address() + "?password-file=" + file;
  Opened store = OpenUrl(url);
  EXPECT_FAILS(TryOpen(url + "&namespace=other"), kPermissionDenied, "NOPERM");

  redis.Cli({"ACL", "SETUSER", "gcs", "resetpass", ">second-secret"});
  redis.Cli({"CLIENT", "KILL", "USER", "gcs"});
  store.AwaitProblem("refused the user name or password");
  EXPECT_THAT(store.backend->location(), testing::Not(HasSubstr("secret")));
  Must(WriteFileSynced(file, "second-secret\n"));
  EXPECT_OK(store.Commit(Puts(1, {{"a", "1"}})));
}

TEST_F(RedisKindsTest, APolicyThatEvictsOurKeysIsWarnedOf) {
  RedisProcess redis;
  Must(redis.Start());
  for (const std::string policy : {"allkeys-lru", "volatile-lru"}) {
    redis.Cli({"CONFIG", "SET", "maxmemory-policy", policy});
    std::string log;
    SetLogSink([&](Severity /*severity*/, absl::string_view line) {
      log.append(line.data(), line.size());
    });
    EXPECT_OK(TryOpen(redis.url()));
    SetLogSink(nullptr);
    EXPECT_EQ(absl::StrContains(log, policy), policy == "allkeys-lru");
  }
}

TEST_F(RedisKindsTest, AWriteWaitsForTheReplicasThatAreAskedFor) {
  RedisProcess primary({"--repl-diskless-sync-delay", "0"});
  RedisProcess replica({"--replicaof", "127.0.0.1", absl::StrCat(primary.port())});
  Must(primary.Start());
  Must(replica.Start());
  Opened store = OpenUrl(primary.url() + "&replicas=1");
  replica.process().Freeze();
  const auto write = store.Send(Puts(1, {{"a", "1"}}));
  store.AwaitProblem("only 0 of the 1 replicas");
  EXPECT_FALSE(*write);
  replica.process().Signal(SIGCONT);
  EXPECT_OK(store.Await(write));
  EXPECT_EQ(replica.Cli({"HGET", absl::StrCat(kPrefix, "records"), "a"}), "1");
}

TEST_F(RedisKindsTest, WritesThatAnOldPrimaryStillTookReachTheNewOne) {
  WatchedRedis redis;
  Opened store = OpenUrl(redis.url());
  RedisProcess& old = redis.primary();
  std::atomic<bool> has_failed_over = false;
  std::thread operator_thread([&] { redis.FailOver(), has_failed_over = true; });
  const auto write = [&] {
    Must(store.Commit(Puts(store.revision + 1, {{absl::StrCat(store.revision), "v"}})));
  };
  while (!has_failed_over) write();
  operator_thread.join();
  old.process().Kill();
  write();
  EXPECT_TRUE(Must(TryLoad(redis.url())) == store.records);
}

TEST_F(RedisKindsTest, ASentinelIsNamedIfItIsTakenForARedisOrLacksThePrimary) {
  const WatchedRedis redis;
  const std::string first = redis.url().substr(0, redis.url().find(','));
  EXPECT_FAILS(TryOpen(first + "/other"), kUnavailable, "No such master");
  EXPECT_FAILS(TryOpen("redis" + first.substr(first.find(':'))), kFailedPrecondition,
               "write redis+sentinel://");
}

TEST_F(RedisKindsTest, ASentinelMayHaveAPasswordOfItsOwn) {
  RedisProcess redis;
  Must(redis.Start());
  FileDescriptor reservation;
  const int port = ReservePort(reservation);
  const std::string config = redis.directory().Path("sentinel.conf");
  Must(WriteFileSynced(config,
                       absl::StrCat("bind 127.0.0.1\nport ", port, "\nrequirepass secret\n",
                                    "sentinel monitor main 127.0.0.1 ", redis.port(), " 1\n")));
  Process sentinel({"redis-server", config, "--sentinel"});
  Must(sentinel.AwaitLine("+monitor"));
  const std::string url = absl::StrCat("redis+sentinel://127.0.0.1:", port, "/main?grace=600ms");
  const std::string file = redis.directory().Path("password");
  Must(WriteFileSynced(file, "secret\r\n"));
  EXPECT_FAILS(TryOpen(url), kUnauthenticated, "wants a password; give its own with the URL's");
  EXPECT_FAILS(TryOpen("redis+sentinel://:wrong@" + url.substr(url.find("127"))), kUnauthenticated,
               "refused the store's login; give its own with the URL's option sentinel-password");
  EXPECT_FAILS(TryOpen(url + "&sentinel-password-file=" + config), kUnauthenticated,
               "refused the password in sentinel-password-file");
  EXPECT_OK(OpenUrl(url + "&sentinel-password-file=" + file).Commit(Puts(1, {{"a", "1"}})));
}

// Three shards. The store starts on the first.
class RedisClusterTest : public StorageTest {
 protected:
  void SetUp() override {
    if (absl::StrContains(Must(Process({"redis-server", "--version"}).AwaitLine("server")), "v=6."))
      GTEST_SKIP() << "Redis 6 cannot be told which port to use for its Cluster";
    for (int i = 0; i < 3; ++i) AddNode();
    slot_ = nodes_[0].Cli({"CLUSTER", "KEYSLOT", kPrefix});
    nodes_[0].Cli({"CLUSTER", "ADDSLOTSRANGE", "2", "16383"});
    nodes_[1].Cli({"CLUSTER", "ADDSLOTS", "0"});
    nodes_[2].Cli({"CLUSTER", "ADDSLOTS", "1"});
    for (const RedisProcess& node : nodes_) Await(node, {"CLUSTER", "INFO"}, "cluster_state:ok");
  }

  void OpenThrough(int node) {
    store_.emplace(loop_, Must(TryOpen(nodes_[node].url())));
    Write();
  }

  RedisProcess& AddNode() {
    const std::string& bus =
        buses_.emplace_back(absl::StrCat(ReservePort(reserved_.emplace_back())));
    RedisProcess& node = nodes_.emplace_back(std::vector<std::string>{
        "--cluster-enabled", "yes", "--cluster-port", bus, "--repl-diskless-sync-delay", "0"});
    Must(node.Start());
    node.Cli({"CLUSTER", "SET-CONFIG-EPOCH", absl::StrCat(nodes_.size())});
    for (size_t i = 0; i + 1 < nodes_.size(); ++i) {
      node.Cli({"CLUSTER", "MEET", "127.0.0.1", absl::StrCat(nodes_[i].port()), buses_[i]});
    }
    return node;
  }

  static void Await(const RedisProcess& node, std::vector<std::string> command, const char* text) {
    ASSERT_TRUE(WaitUntil([&] { return absl::StrContains(node.Cli(command), text); })) << text;
  }
  std::string IdOf(int node) { return nodes_[node].Cli({"CLUSTER", "MYID"}); }
  Batch Next() { return Puts(store_->revision + 1, {{absl::StrCat(store_->revision), "v"}}); }
  void Write() { Must(store_->Commit(Next())); }

  std::deque<FileDescriptor> reserved_;
  std::deque<std::string> buses_;
  std::deque<RedisProcess> nodes_;
  std::string slot_;
  std::optional<Opened> store_;
};

TEST_F(RedisClusterTest, TheStoreFollowsItsSlotToAnotherShard) {
  OpenThrough(2);
  nodes_[1].Cli({"CLUSTER", "SETSLOT", slot_, "IMPORTING", IdOf(0)});
  nodes_[0].Cli({"CLUSTER", "SETSLOT", slot_, "MIGRATING", IdOf(1)});
  store_.reset();
  OpenThrough(0);
  const auto migrate = [&](const char* key) {
    EXPECT_EQ(nodes_[0].Cli({"MIGRATE", "127.0.0.1", absl::StrCat(nodes_[1].port()),
                             absl::StrCat(kPrefix, key), "0", "60000"}),
              "OK");
  };
  migrate("records");
  const auto write = store_->Send(Next());
  store_->AwaitProblem("TRYAGAIN");
  migrate("head");
  migrate("log");
  EXPECT_OK(store_->Await(write));  // Through ASK.

  for (const int node : {1, 0, 2}) nodes_[node].Cli({"CLUSTER", "SETSLOT", slot_, "NODE", IdOf(1)});
  Write();
  EXPECT_EQ(store_->repairs, 0);
  EXPECT_EQ(Must(TryLoad(nodes_[0].url())), store_->records);
}

TEST_F(RedisClusterTest, TheStoreOutlivesTheOnlyNodeInItsUrl) {
  RedisProcess& replica = AddNode();
  // It takes over only the slots that it has heard of.
  Await(replica, {"CLUSTER", "INFO"}, "cluster_slots_assigned:16384");
  Await(replica, {"CLUSTER", "REPLICATE", IdOf(0)}, "OK");
  Await(replica, {"INFO", "replication"}, "master_link_status:up");
  OpenThrough(0);
  nodes_[0].process().Kill();
  replica.Cli({"CLUSTER", "FAILOVER", "TAKEOVER"});
  Write();
  EXPECT_EQ(Must(TryLoad(replica.url())), store_->records);
}

}  // namespace
}  // namespace gcs::storage
