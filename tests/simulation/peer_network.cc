#include "tests/simulation/peer_network.h"

#include "base/log.h"
#include "base/status.h"
#include "net/grpc_bytes.h"

namespace gcs::simulation {

class PeerNetwork::Transport final : public ray::PeerTransport {
 public:
  Transport(PeerNetwork& network, Loop& loop) : network_(network), loop_(loop) {}

  std::shared_ptr<Channel> Connect(const HostPort& address,
                                   const ray::RayConfig& /*config*/) override {
    return std::make_shared<Line>(network_, loop_, address.port);
  }

 private:
  class Line final : public Channel {
   public:
    Line(PeerNetwork& network, Loop& loop, int port)
        : network_(network), loop_(loop), port_(port) {}

    Handle Call(const google::protobuf::MethodDescriptor& method, const grpc::ByteBuffer& request,
                absl::Duration timeout, Done done) override {
      const auto call = std::make_shared<OpenCall>(loop_, std::move(done));
      if (timeout != absl::InfiniteDuration()) call->end.FireWithin(timeout);
      network_.Send(port_, method.name(), Flatten(request),
                    [weak = std::weak_ptr(call)](const absl::StatusOr<std::string>& answer) {
                      const auto call = weak.lock();
                      if (!call || !call->done) return;
                      call->outcome = answer;
                      call->end.FireSoon();
                    });
      return Handle([call] {});
    }

   private:
    struct OpenCall {
      OpenCall(Loop& loop, Done on_end)
          : done(std::move(on_end)), end(loop, [this] { std::exchange(done, nullptr)(outcome); }) {}

      Done done;
      absl::StatusOr<std::string> outcome = absl::DeadlineExceededError("no answer");
      Timer end;
    };

    PeerNetwork& network_;
    Loop& loop_;
    const int port_;
  };

  PeerNetwork& network_;
  Loop& loop_;
};

std::unique_ptr<ray::PeerTransport> PeerNetwork::Join(Loop& loop) {
  return std::make_unique<Transport>(*this, loop);
}

void PeerNetwork::Send(int port, const std::string& method, const std::string& request,
                       Answer answer) {
  const auto travel = [&](absl::Duration there, Answer back) {
    universe_.After(there, [=, this] { Deliver(port, method, request, back); });
  };
  const Answer back = [this, answer](const absl::StatusOr<std::string>& reply) {
    universe_.After(universe_.Latency(), [=] { answer(reply); });
  };
  if (!is_flaky || !universe_.OneIn(6)) return travel(universe_.Latency(), back);

  const absl::Status error(static_cast<absl::StatusCode>(1 + universe_.random.Below(16)),
                           "by chance");
  Log(Severity::kInfo, "call fails: ", method, " to ", port, ", ",
      absl::StatusCodeToString(error.code()));
  // A peer that answers with an error of its own has seen the call.
  const bool is_own = absl::IsAborted(error) || absl::IsUnimplemented(error);
  const uint64_t fate = is_own ? 0 : universe_.random.Below(3);
  if (fate == 0) return travel(universe_.Latency(), [=](const auto& /*reply*/) { back(error); });
  back(error);
  if (fate == 1) travel(universe_.UpTo(absl::Milliseconds(60)), [](const auto& /*reply*/) {});
}

void PeerNetwork::Deliver(int port, const std::string& method, const std::string& request,
                          Answer answer) {
  const auto found = ports_.find(port);
  if (found == ports_.end()) return answer(Unavailable("Connection refused"));
  if (found->second.is_frozen)
    return found->second.held.push_back([=, this] { Deliver(port, method, request, answer); });
  found->second.open[++delivered_] = std::move(answer);
  Peer(found->second.peer)(
      method, request, [this, port, number = delivered_](const absl::StatusOr<std::string>& reply) {
        if (!ports_.contains(port)) return;
        if (const auto open = ports_[port].open.extract(number)) open.mapped()(reply);
      });
}

void PeerNetwork::Close(int port) {
  const auto closed = ports_.extract(port);
  if (!closed) return;
  for (const auto& [number, answer] : closed.mapped().open) answer(Unavailable("Connection reset"));
  for (Work& work : closed.mapped().held) work();
}

void PeerNetwork::SetFrozen(int port, bool frozen) {
  const auto found = ports_.find(port);
  if (found == ports_.end()) return;
  found->second.is_frozen = frozen;
  if (frozen) return;
  for (Work& work : std::exchange(found->second.held, {})) work();
}

}  // namespace gcs::simulation
