#include "tests/simulation/network.h"

#include <algorithm>
#include <deque>

#include "base/status.h"
#include "proto/capabilities.h"
#include "server/native/session.h"

namespace gcs::simulation {

class Network::Pipe final : public rpc::Session::Link, public std::enable_shared_from_this<Pipe> {
 public:
  class ClientEnd final : public Stream {
   public:
    explicit ClientEnd(std::shared_ptr<Pipe> pipe) : pipe_(std::move(pipe)) {}
    // NOLINTNEXTLINE(bugprone-exception-escape): shared_from_this cannot fail, as we hold the pipe.
    ~ClientEnd() override {
      pipe_->client_ = nullptr;
      pipe_->ToServer([](Pipe& pipe) { pipe.Hangup(); });
    }

    void Write(const v1::ClientFrame& frame) override {
      pipe_->ToServer([frame](Pipe& pipe) { pipe.Receive(frame); });
      pipe_->network_.clients_.Post([pipe = pipe_] {
        if (pipe->client_ != nullptr) pipe->client_->OnWritten();
      });
    }

   private:
    const std::shared_ptr<Pipe> pipe_;
  };

  Pipe(Network& network, Listener& client) : network_(network), client_(&client) {}

  void Connect(Host& host) {
    host_ = &host;
    if (!host.is_running()) return Reset("Connection refused");
    host.AtExit([weak = weak_from_this(), &host] {
      const auto self = weak.lock();
      if (self && self->host_ == &host) self->Reset("Connection reset");
    });
  }

  // As gRPC's ping, which a frozen server does not answer.
  void KeepAlive(int seconds_unanswered = 0) {
    if (client_ == nullptr || host_ == nullptr) return;
    if (seconds_unanswered == 5) return CloseClient(absl::DeadlineExceededError("keepalive"));
    network_.universe_.After(absl::Seconds(1), [self = shared_from_this(), seconds_unanswered] {
      self->KeepAlive(self->host_ && self->host_->is_frozen() ? seconds_unanswered + 1 : 0);
    });
  }

  void CloseClient(const absl::Status& status) {
    if (client_ != nullptr) std::exchange(client_, nullptr)->OnClosed(status);
  }
  bool is_open() const { return client_ != nullptr; }

  void Read() override {
    server_reads_ = true;
    OnServer([](Pipe& pipe) { pipe.Feed(); });
  }

  void Write(const v1::ServerFrame& frame) override {
    ToClient([frame = frame](Pipe& pipe) mutable {
      if (pipe.client_ != nullptr) pipe.client_->OnFrame(frame);
    });
    OnServer([](Pipe& pipe) {
      if (pipe.session_) pipe.session_->OnWritten();
    });
  }

  void Close(const absl::Status& status) override {
    ToClient([status](Pipe& pipe) { pipe.CloseClient(status); });
    OnServer([](Pipe& pipe) { pipe.Hangup(); });
  }

 private:
  void Reset(const char* why) {
    Hangup();
    ToClient([why](Pipe& pipe) { pipe.CloseClient(Unavailable(why)); });
  }

  void Hangup() {
    session_.reset();
    host_ = nullptr;
  }

  void Receive(const v1::ClientFrame& frame) {
    received_.push_back(frame);
    frame.has_hello() ? Knock() : Feed();
  }

  void Knock() {
    host_->Admit([self = shared_from_this()](const absl::StatusOr<std::string>& leader) {
      if (self->host_ != nullptr) self->OnAdmitted(leader);
    });
  }

  void OnAdmitted(const absl::StatusOr<std::string>& leader) {
    if (!leader.ok()) return Close(leader.status());
    if (leader->empty()) {
      session_.emplace(host_->dispatcher(), *this);
    } else if (std::ranges::count(received_.front().hello().capabilities(), kFollowsHints) > 0) {
      v1::ServerFrame frame;
      frame.mutable_welcome()->set_leader_hint(*leader);
      Write(frame);
    } else {
      Connect(*network_.hosts_.at(*leader));
      OnServer([](Pipe& pipe) { pipe.Knock(); });
    }
  }

  void Feed() {
    if (!session_ || !server_reads_ || received_.empty()) return;
    v1::ClientFrame frame = std::move(received_.front());
    received_.pop_front();
    server_reads_ = false;
    session_->OnFrame(frame);
  }

  template <typename Function>
  void OnServer(Function function) {
    if (host_ == nullptr) return;
    host_->Post([self = shared_from_this(), function = std::move(function)]() mutable {
      if (self->host_ != nullptr) function(*self);
    });
  }

  template <typename Function>
  void ToServer(Function function) {
    Travel(arrival_at_server_, [function = std::move(function)](Pipe& pipe) mutable {
      pipe.OnServer(std::move(function));
    });
  }

  template <typename Function>
  void ToClient(Function function) {
    Travel(arrival_at_client_, std::move(function));
  }

  template <typename Function>
  void Travel(absl::Duration& last_arrival, Function function) {
    Universe& universe = network_.universe_;
    last_arrival = std::max(last_arrival, universe.now() + universe.Latency());
    universe.After(
        last_arrival - universe.now(),
        [self = shared_from_this(), function = std::move(function)]() mutable { function(*self); });
  }

  Network& network_;
  Listener* client_;
  Host* host_ = nullptr;
  std::optional<rpc::Session> session_;
  std::deque<v1::ClientFrame> received_;
  bool server_reads_ = false;
  absl::Duration arrival_at_server_;
  absl::Duration arrival_at_client_;
};

std::unique_ptr<client::Transport::Stream> Network::Open(const std::string& address,
                                                         Listener& listener) {
  const auto pipe = std::make_shared<Pipe>(*this, listener);
  pipe->Connect(*hosts_.at(address));
  pipe->KeepAlive();
  pipes_.push_back(pipe);
  return std::make_unique<Pipe::ClientEnd>(pipe);
}

void Network::BreakOneStream() {
  std::erase_if(pipes_, [](const auto& pipe) { return pipe.expired() || !pipe.lock()->is_open(); });
  if (pipes_.empty()) return;
  pipes_[universe_.random.Below(pipes_.size())].lock()->CloseClient(Unavailable("it broke"));
}

}  // namespace gcs::simulation
