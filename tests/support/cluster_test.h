#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "accessors/accessors.h"
#include "accessors/subscription.h"
#include "client/options.h"
#include "server/engine/options.h"
#include "testing/manual_loop.h"
#include "testing/test_network.h"
#include "tests/support/matchers.h"
#include "tests/support/recorder.h"
#include "tests/support/test_storage.h"

// Makes `call`, in which `done` is the callback, and runs the loop until it has completed.
// T is what the call yields, or void.
#define CALL(T, ...) Finish(START(T, __VA_ARGS__))
// Makes the call and runs the loop while there is work. Yields a Pending<T>.
#define START(T, ...) Start<T>([&](auto done) { __VA_ARGS__; })
// Subscribes `recorder`, where `on_change` and `done` are the callbacks, until the test ends.
#define FOLLOW(recorder, ...) \
  Must(CALL(void, const auto on_change = (recorder).callback(); Keep(__VA_ARGS__)))

namespace gcs {

class Core;

template <typename T>
using ResultOf = std::conditional_t<std::is_void_v<T>, absl::Status, absl::StatusOr<T>>;

// A call's result, once there is one.
template <typename T>
class Pending {
 public:
  std::function<void(ResultOf<T>)> callback() const {
    return [slot = slot_](ResultOf<T> result) {
      EXPECT_FALSE(slot->has_value()) << "a completion ran twice";
      *slot = std::move(result);
    };
  }
  bool done() const { return slot_->has_value(); }
  ResultOf<T> result() const {
    return slot_->value_or(absl::InternalError("it has not completed"));
  }

 private:
  std::shared_ptr<std::optional<ResultOf<T>>> slot_ =
      std::make_shared<std::optional<ResultOf<T>>>();
};

// The real server and the real client library on one thread, with the test in charge of time,
// storage and the network.
class ClusterTest : public testing::Test {
 protected:
  ClusterTest();
  ~ClusterTest() override;

  // Starts the server with `options_`. A test that changes them restarts it.
  void SetUp() override;

  // As SIGKILL: commits that are held back are lost.
  void CrashServer();
  absl::Status StartServer();
  // Returns when the clients are back.
  void RestartServer();
  void AwaitReconnect() { loop_.Advance(absl::Milliseconds(300)); }
  Core& core();

  Accessors& store() { return *store_; }
  Accessors& NewClient(ClientOptions options = {});
  // As destroying them does.
  void CloseClients();
  void Keep(Subscription subscription) { subscriptions_.push_back(std::move(subscription)); }

  template <typename T, typename Call>
  Pending<T> Start(Call call) {
    const Pending<T> pending;
    call(pending.callback());
    loop_.RunUntilIdle();
    return pending;
  }

  template <typename T>
  ResultOf<T> Finish(const Pending<T>& pending) {
    loop_.RunUntilIdle();
    return pending.result();
  }

  // Steps that many tests need. Each must succeed.
  void AddNode(const std::string& id, absl::Duration timeout = absl::Hours(1));
  void KillNode(const std::string& id);
  void AddJob(const std::string& id, const std::string& driver_node = "");
  void FinishJob(const std::string& id);
  void AddWorker(const std::string& id, const std::string& node_id);
  void AddTask(const std::string& id, const std::string& job_id = "");
  // In the namespace "ns".
  Revision Put(const std::string& key, const std::string& value = "v");
  void Delete(const std::string& key);
  // "absent" if it is.
  std::string Value(const std::string& key);

  // The durable rows of a table, by the server's status.
  uint64_t Rows(const std::string& table);
  // Every row and index entry of every durable table.
  std::vector<std::string> DumpState();

  ManualLoop loop_;
  TestStorage storage_{loop_};
  TestNetwork network_{loop_};
  control::Options options_;
  absl::Status server_failure_;
  // Called each time that a server has loaded its store, and when it is about to serve.
  std::function<void()> on_loaded_ = [] {};
  std::function<void()> on_ready_ = [] {};
  // Called just before one is destroyed.
  std::function<void()> on_crash_ = [] {};

 private:
  struct Server;
  struct Client;

  uint64_t seed_ = 0;
  std::unique_ptr<Server> server_;
  std::vector<std::unique_ptr<Client>> clients_;
  Accessors* store_ = nullptr;
  std::vector<Subscription> subscriptions_;
};

}  // namespace gcs
