#include "client/gcs_client.h"

#include <future>
#include <list>
#include <thread>

#include "base/async/worker_thread.h"
#include "base/bytes.h"
#include "base/host_port.h"
#include "client/internal/connection.h"
#include "client/internal/fork.h"
#include "client/internal/grpc_transport.h"
#include "client/remote/remote.h"
#include "net/grpc_loop.h"

namespace gcs {
namespace {

// Shared with its thread, which outlives a client that is destroyed on that thread.
struct Network {
  client::ForkWatch fork_watch;
  GrpcLoop loop{std::make_unique<grpc::CompletionQueue>()};
  std::unique_ptr<client::Transport> transport;
};

class Client final : public client::RemoteAccessors<GcsClient> {
 public:
  Client(std::shared_ptr<Network> network, std::shared_ptr<client::Engine> engine,
         absl::Duration timeout, bool owns_executor)
      : RemoteAccessors({engine, timeout}),
        network_(std::move(network)),
        engine_(std::move(engine)),
        owns_executor_(owns_executor),
        thread_([network = network_] { network->loop.Run(); }) {}

  ~Client() override {
    if (client::IsForked()) {
      Abandon();
      return;
    }
    engine_->Close([&loop = network_->loop] { loop.Stop(); });
    JoinUnlessSelf(thread_);
    if (owns_executor_ && !InCallback()) engine_->delivery().WaitUntilIdle();
  }

  ConnectionState state() const override { return engine_->state(); }

  absl::Status AwaitServer(absl::Duration timeout) {
    std::promise<absl::Status> promise;
    std::future<absl::Status> result = promise.get_future();
    engine_->RunOnLoop([this, timeout, promise = std::move(promise)]() mutable {
      engine_->connection().AwaitServer(
          timeout, [promise = std::move(promise)](const absl::Status& status,
                                                  const std::string& /*reply*/) mutable {
            promise.set_value(status);
          });
    });
    return result.get();
  }

 private:
  // In a child of fork, destroying any of these would wait for threads that it does not have.
  void Abandon() {
    static auto& abandoned = *new std::list<
        std::tuple<std::shared_ptr<Network>, std::shared_ptr<client::Engine>, std::thread>>();
    abandoned.emplace_back(network_, engine_, std::move(thread_));
  }

  const std::shared_ptr<Network> network_;
  const std::shared_ptr<client::Engine> engine_;
  const bool owns_executor_;
  std::thread thread_;
};

absl::Status Check(const ClientOptions& options) {
  for (const std::string& address : client::SplitAddresses(options.address)) {
    GCS_RETURN_IF_ERROR(HostPort::Parse(address).status());
  }
  if (!options.token.empty() && !options.token_file.empty())
    return Invalid("give a token or a token_file, not both");
  if (options.timeout <= absl::ZeroDuration()) return Invalid("the timeout is not positive");
  if (options.name.size() > kMaxNameBytes || Printable(options.name) != options.name) {
    return Invalid("the client's name is not text of up to ", kMaxNameBytes, " bytes");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<GcsClient>> GcsClient::Connect(ClientOptions options) {
  if (client::IsForked()) return client::Forked();
  GCS_RETURN_IF_ERROR(Check(options));
  const bool owns_executor = options.executor == nullptr;
  if (owns_executor) options.executor = std::make_shared<WorkerThread>();
  auto network = std::make_shared<Network>();
  GCS_ASSIGN_OR_RETURN(
      network->transport,
      client::MakeGrpcTransport(network->loop, options.token, options.tls, options.token_file));
  auto engine = client::Engine::Start(network->loop, *network->transport, Random::FromEntropy(),
                                      options, MonotonicNow);
  auto client = std::make_unique<Client>(std::move(network), std::move(engine), options.timeout,
                                         owns_executor);
  if (options.connect_timeout > absl::ZeroDuration()) {
    GCS_RETURN_IF_ERROR(client->AwaitServer(options.connect_timeout));
  }
  return client;
}

}  // namespace gcs
