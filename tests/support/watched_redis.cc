#include "tests/support/watched_redis.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "tests/support/matchers.h"

namespace gcs {
namespace {

std::string AskSentinel(const std::string& port, const std::string& question) {
  Process cli({"redis-cli", "-p", port, "SENTINEL", question, "main"});
  cli.Wait();
  return cli.out();
}

void Await(const char* what, absl::FunctionRef<bool()> condition) {
  const auto paced = [&] { return condition() || (absl::SleepFor(absl::Milliseconds(50)), false); };
  if (!WaitUntil(paced)) throw std::runtime_error(absl::StrCat("gave up waiting until ", what));
}

size_t Count(absl::string_view text, absl::string_view part) {
  return std::vector<absl::string_view>(absl::StrSplit(text, part)).size() - 1;
}

}  // namespace

WatchedRedis::WatchedRedis() {
  for (int i = 0; i < 3; ++i) {
    Must(
        members_.emplace_back(std::vector<std::string>{"--repl-diskless-sync-delay", "0"}).Start());
    if (i > 0) members_[i].Cli({"REPLICAOF", "127.0.0.1", absl::StrCat(members_[0].port())});
  }
  Await("the replicas are in step",
        [&] { return Count(members_[0].Cli({"INFO", "replication"}), "state=online") == 2; });
  for (int i = 0; i < 3; ++i) {
    const std::string& port =
        ports_.emplace_back(absl::StrCat(ReservePort(reservations_.emplace_back())));
    const std::string config = directory_.Path(port);
    Must(WriteFileSynced(
        config, absl::StrCat("bind 127.0.0.1\nport ", port, "\nsentinel monitor main 127.0.0.1 ",
                             members_[0].port(),
                             " 2\nsentinel down-after-milliseconds main 2000\n"
                             "sentinel failover-timeout main 3000\n")));
    Must(sentinels_.emplace_back(std::vector<std::string>{"redis-server", config, "--sentinel"})
             .AwaitLine("+slave"));
  }
}

std::string WatchedRedis::url() const {
  return "redis+sentinel://127.0.0.1:" + absl::StrJoin(ports_, ",127.0.0.1:") + "/main";
}

RedisProcess& WatchedRedis::primary() {
  const std::string answer = AskSentinel(ports_[0], "GET-MASTER-ADDR-BY-NAME");
  return *std::ranges::find_if(members_, [&](const RedisProcess& member) {
    return absl::StrContains(answer, absl::StrCat("\n", member.port(), "\n"));
  });
}

void WatchedRedis::AwaitReplicas() {
  Await("the replicas are in step",
        [&] { return Count(primary().Cli({"INFO", "replication"}), "state=online") == 2; });
}

void WatchedRedis::FailOver() {
  AwaitReplicas();
  const RedisProcess* old = &primary();
  Await("another is the primary",
        [&] { return &primary() != old || (AskSentinel(ports_[0], "FAILOVER"), false); });
}

void WatchedRedis::KillPrimary() {
  AwaitReplicas();
  RedisProcess& old = primary();
  old.process().Kill();
  Await("another is the primary", [&] { return &primary() != &old; });
  Must(old.Start({"--replicaof", "127.0.0.1", absl::StrCat(primary().port())}));
}

}  // namespace gcs
