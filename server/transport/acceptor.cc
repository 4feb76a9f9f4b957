#include "server/transport/acceptor.h"

namespace gcs::rpc {

Acceptor::Acceptor(IoThreads& threads, grpc_server* server, ServerCall::Router router,
                   size_t most_waiting)
    : threads_(threads), server_(server), router_(std::move(router)), most_waiting_(most_waiting) {}

void Acceptor::Start(Work on_end) {
  on_end_ = std::move(on_end);
  threads_.Run(0, [this] { AcceptNext(); });
}

void Acceptor::AcceptNext() {
  auto owner = std::make_shared<GrpcCall>(threads_);
  GrpcCall& call = *owner;
  call.Request(server_, threads_.loop(0), [this, owner = std::move(owner)](bool ok) mutable {
    if (!ok) return RunOnLoop(std::move(on_end_), /*is_urgent=*/false);
    AcceptNext();
    Admit(std::move(owner));
  });
}

void Acceptor::Admit(std::shared_ptr<GrpcCall> call) {
  const bool is_probe = call->is_probe();
  if (!is_probe && waiting_ >= most_waiting_)
    return call->TurnAway("the server is too far behind with its calls");
  ++waiting_;
  RunOnLoop(
      [this, call = std::move(call)] {
        --waiting_;
        call->Route(router_);
      },
      is_probe);
}

void Acceptor::RunOnLoop(Work work, bool is_urgent) {
  GrpcLoop& home = threads_.home();
  if (threads_.size() == 0) {
    is_urgent ? work() : home.InTurn(std::move(work));
  } else {
    is_urgent ? home.PostUrgent(std::move(work)) : home.PostInTurn(std::move(work));
  }
}

}  // namespace gcs::rpc
