#pragma once

#include <atomic>

#include "client/internal/delivery.h"
#include "client/options.h"

namespace gcs::client {

// Keeps the connection's state, and tells the application's two hooks. Only the loop may change it.
class Reporter {
 public:
  Reporter(const ClientOptions& options, std::shared_ptr<Delivery> delivery,
           std::shared_ptr<Gate> gate)
      : hooks_(std::make_shared<Hooks>(options.on_state, options.log)),
        delivery_(std::move(delivery)),
        gate_(std::move(gate)) {}

  ConnectionState state() const { return state_; }

  // These do nothing unless it is news.
  void Connected(const std::string& address) {
    Enter(ConnectionState::kConnected, {}, "connected to " + address);
  }
  void Reconnecting(const absl::Status& why) {
    Enter(ConnectionState::kReconnecting, why, "lost the connection to ");
  }
  void Refused(const absl::Status& why) { Enter(ConnectionState::kRefused, why, "refused by "); }

  void Log(std::string line) {
    if (hooks_->log) Run([line = std::move(line)](const Hooks& hooks) { hooks.log(line); });
  }

 private:
  struct Hooks {
    decltype(ClientOptions::on_state) on_state;
    decltype(ClientOptions::log) log;
  };

  void Enter(ConnectionState state, const absl::Status& why, const std::string& news) {
    if (state_.exchange(state) == state) return;
    Log(news + std::string(why.message()));
    if (hooks_->on_state) Run([state, why](const Hooks& hooks) { hooks.on_state(state, why); });
  }

  template <typename Function>
  void Run(Function function) {
    delivery_->Push(
        {[hooks = hooks_, gate = gate_, function = std::move(function)](
             const absl::Status&, const std::string&) { gate->Pass([&] { function(*hooks); }); }});
  }

  const std::shared_ptr<const Hooks> hooks_;
  const std::shared_ptr<Delivery> delivery_;
  const std::shared_ptr<Gate> gate_;
  std::atomic<ConnectionState> state_ = ConnectionState::kReconnecting;
};

}  // namespace gcs::client
