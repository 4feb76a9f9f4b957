#pragma once

#include <memory>

#include "../client/gcs_client.h"

namespace gcs {

// The real server for an application's unit tests: in this process, in memory, with no socket, and
// on a clock that stands still until Advance moves it. So leases, times to live and deadlines run
// out when the test says so, and at no cost in real time.
//
//   gcs::TestServer server;
//   const auto client = server.Connect();
//   … put a key with a time to live of an hour …
//   server.Advance(absl::Minutes(61));
//
// It has a thread of its own, so Await works. Do not call its methods from a callback.
class TestServer {
 public:
  TestServer();
  TestServer(const TestServer&) = delete;
  TestServer& operator=(const TestServer&) = delete;
  // Clients that outlive it act as if they had been destroyed.
  ~TestServer();

  // The real client library. Of the options, those for the network have no effect. Unless they name
  // an executor, callbacks run on the server's thread, and so have all run when a method below
  // returns.
  std::unique_ptr<GcsClient> Connect(ClientOptions options = {});

  // Lets so much time pass, with each timer running at its time. With zero, it only waits until all
  // that is under way is done.
  void Advance(absl::Duration time = absl::ZeroDuration());
  // The time by which the server stamps records.
  absl::Time Now();

  // As a crash: what is durable stays, and the rest is lost. It takes half a second of its time, in
  // which the clients reconnect.
  void Restart();
  // Nothing gets through to that client or from it, and neither side is told.
  void CutOff(GcsClient& client);
  // Ends that. It takes half a second too.
  void Reconnect(GcsClient& client);

 private:
  class Client;
  class World;

  const std::shared_ptr<World> world_;
};

}  // namespace gcs
