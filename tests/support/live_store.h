#pragma once

#include <csignal>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "accessors/await.h"
#include "client/gcs_client.h"
#include "tests/support/matchers.h"
#include "tools/process/postgres.h"
#include "tools/process/servers.h"

// Makes `call`, in which `done` is the callback, and blocks until it has completed.
#define AWAIT(T, ...) ::gcs::Await<T>([&](auto done) { __VA_ARGS__; })

namespace gcs {

inline constexpr char kGcsd[] = "server/gcsd";

// A running gcsd on a new store: "memory", "disk", "redis" or "postgres".
class LiveStore {
 public:
  explicit LiveStore(const std::string& kind = "memory", std::vector<std::string> flags = {}) {
    if (kind == "redis") Must(redis_.emplace().Start());
    if (kind == "postgres") Must(postgres_.emplace().Start());
    flags.push_back("--store=" + (redis_           ? redis_->url()
                                  : postgres_      ? postgres_->url()
                                  : kind == "disk" ? "disk:" + directory_.Path()
                                                   : "memory:"));
    Must(server_.emplace(kGcsd, std::move(flags)).Start());
  }

  // Stopping it cleanly gives the sanitizers their say.
  ~LiveStore() {
    Process& process = server_->process();
    if (process.HasEnded() && process.Wait() == 128 + SIGKILL) return;
    process.Signal(SIGTERM);
    EXPECT_EQ(process.Wait(), 0) << process.err();
  }

  ServerProcess& server() { return *server_; }
  RedisProcess& redis() { return *redis_; }

  // The timeouts only keep a broken test from hanging.
  std::unique_ptr<GcsClient> Connect(std::shared_ptr<Executor> executor = nullptr) {
    return Must(GcsClient::Connect({.address = server_->address(),
                                    .timeout = absl::Minutes(5),
                                    .connect_timeout = absl::Minutes(2),
                                    .executor = std::move(executor)}));
  }

 private:
  const TempDir directory_;
  std::optional<RedisProcess> redis_;
  std::optional<PostgresProcess> postgres_;
  std::optional<ServerProcess> server_;
};

}  // namespace gcs
