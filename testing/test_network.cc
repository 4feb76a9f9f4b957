#include "testing/test_network.h"

#include <deque>

#include "server/native/session.h"

namespace gcs {

class TestNetwork::Pipe final : public rpc::Session::Link,
                                public std::enable_shared_from_this<Pipe> {
 public:
  class ClientEnd final : public Stream {
   public:
    explicit ClientEnd(std::shared_ptr<Pipe> pipe) : pipe_(std::move(pipe)) {}
    // NOLINTNEXTLINE(bugprone-exception-escape): shared_from_this cannot fail, as we hold the pipe.
    ~ClientEnd() override {
      pipe_->client_ = nullptr;
      pipe_->Close(absl::CancelledError());
    }
    void Write(const v1::ClientFrame& frame) override {
      ++pipe_->network_.frames_to_server;
      pipe_->to_server_.push_back(frame.SerializeAsString());
      pipe_->Later([](Pipe& pipe) { pipe.FeedServer(); });
    }

   private:
    const std::shared_ptr<Pipe> pipe_;
  };

  Pipe(TestNetwork& network, Listener& client) : network_(network), client_(&client) {}

  void Connect(rpc::Dispatcher& server) {
    session_.emplace(server, *this, rpc::Caller{.credential = network_.credential});
  }

  void Break(const absl::Status& status) {
    session_.reset();
    Later([status](Pipe& pipe) {
      if (pipe.client_ != nullptr) std::exchange(pipe.client_, nullptr)->OnClosed(status);
    });
  }

  void Read() override {
    server_reads_ = true;
    Later([](Pipe& pipe) { pipe.FeedServer(); });
  }

  void Write(const v1::ServerFrame& frame) override {
    Later([bytes = frame.SerializeAsString(),
           dropped = network_.drops_replies || network_.hangs](Pipe& pipe) {
      if (!pipe.session_) return;
      v1::ServerFrame received;
      GCS_CHECK(received.ParseFromString(bytes));
      if (pipe.network_.hides_capabilities) received.mutable_welcome()->clear_capabilities();
      if (pipe.client_ != nullptr && !dropped) pipe.client_->OnFrame(received);
      if (pipe.session_) pipe.session_->OnWritten();
    });
  }

  void Close(const absl::Status& status) override {
    Later([status](Pipe& pipe) { pipe.Break(status); });
  }

 private:
  template <typename Function>
  void Later(Function function) {
    network_.loop_.Post([self = shared_from_this(), function] { function(*self); });
  }

  void FeedServer() {
    if (network_.hangs || !session_ || !server_reads_ || to_server_.empty()) return;
    v1::ClientFrame frame;
    GCS_CHECK(frame.ParseFromString(to_server_.front()));
    to_server_.pop_front();
    server_reads_ = false;
    session_->OnFrame(frame);
    if (client_ != nullptr) client_->OnWritten();
  }

  TestNetwork& network_;
  Listener* client_;
  std::optional<rpc::Session> session_;
  std::deque<std::string> to_server_;
  bool server_reads_ = false;
};

std::unique_ptr<client::Transport::Stream> TestNetwork::Open(const std::string& /*address*/,
                                                             Listener& listener) {
  const auto pipe = std::make_shared<Pipe>(*this, listener);
  if (refuses_token) {
    pipe->Break(absl::UnauthenticatedError("the token is wrong"));
  } else if (server_ == nullptr || partitioned) {
    pipe->Break(absl::UnavailableError("Connection refused"));
  } else {
    pipe->Connect(*server_);
    pipes_.push_back(pipe);
  }
  return std::make_unique<Pipe::ClientEnd>(pipe);
}

void TestNetwork::SetServer(rpc::Dispatcher* server) {
  server_ = server;
  for (const std::weak_ptr<Pipe>& weak : std::exchange(pipes_, {})) {
    if (const auto pipe = weak.lock()) pipe->Break(absl::UnavailableError("Connection reset"));
  }
}

}  // namespace gcs
