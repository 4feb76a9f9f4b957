#include "tests/faults/replicated_store.h"

#include "absl/strings/str_cat.h"
#include "tests/support/matchers.h"
#include "tests/support/watched_redis.h"
#include "tools/process/postgres.h"

namespace gcs {
namespace {

void Await(absl::FunctionRef<bool()> condition) {
  if (!WaitUntil(condition)) throw std::runtime_error("the store's failover never ended");
}

class Redis final : public ReplicatedStore {
 public:
  std::string url() const override { return redis_.url(); }
  bool is_synchronous() const override { return false; }
  std::string Holder() override { return redis_.primary().Cli({"HGET", kHead, "address"}); }

  void HoldWrites(bool holds) override {
    RedisProcess& primary = redis_.primary();
    // Redis 6.0 cannot pause writes alone, so it refuses them.
    if (holds && primary.Cli({"CLIENT", "PAUSE", "60000", "WRITE"}) == "OK") return;
    primary.Cli({"CLIENT", "UNPAUSE"});
    primary.Cli({"CONFIG", "SET", "min-replicas-to-write", holds ? "9" : "0"});
  }

  // A leader that died before it had reached the new primary would take with it what only the old
  // one had got.
  void ChangePrimary(bool by_kill) override {
    by_kill ? redis_.KillPrimary() : redis_.FailOver();
    RedisProcess& primary = redis_.primary();
    Await([&] {
      const std::string renewed_on = primary.Cli({"HGET", kHead, "server"});
      return absl::StrContains(primary.Cli({"INFO", "server"}), "run_id:" + renewed_on + "\r");
    });
  }

 private:
  static constexpr char kHead[] = "RAYdefault@{RAYdefault@KV}:head";

  WatchedRedis redis_;
};

class Postgres final : public ReplicatedStore {
 public:
  Postgres() {
    Must(primary_->Start());
    primary_->Sql("ALTER SYSTEM SET synchronous_standby_names = '*'; SELECT pg_reload_conf()");
    Must(replica_->Follow(*primary_));
  }

  std::string url() const override {
    return PostgresProcess::UrlOf(members_[0].address() + "," + members_[1].address());
  }
  bool is_synchronous() const override { return true; }
  std::string Holder() override { return primary_->Sql("SELECT address FROM gcs.gcs_heads"); }

  // The primary then has commits that it has not confirmed.
  void HoldWrites(bool holds) override { holds ? replica_->Kill() : Must(replica_->Start()); }

  // The new primary takes no write until the old one has been made its replica.
  void ChangePrimary(bool by_kill) override {
    by_kill ? primary_->Kill() : primary_->Stop();
    Await([&] { return replica_->Sql("SELECT pg_promote()") == "t"; });
    std::swap(primary_, replica_);
    Must(replica_->Follow(*primary_));
  }

 private:
  PostgresProcess members_[2];
  PostgresProcess* primary_ = &members_[0];
  PostgresProcess* replica_ = &members_[1];
};

}  // namespace

std::unique_ptr<ReplicatedStore> ReplicatedStore::Start(const std::string& kind) {
  if (kind == "redis") return std::make_unique<Redis>();
  return std::make_unique<Postgres>();
}

}  // namespace gcs
