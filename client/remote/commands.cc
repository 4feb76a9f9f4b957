#include <set>

#include "absl/strings/escaping.h"
#include "accessors/node_handler.h"
#include "base/bytes.h"
#include "client/internal/connection.h"
#include "client/remote/remote.h"

namespace gcs::client {
namespace {

// Sends one command's result. The server would wait for ever without it, so like a heartbeat it has
// no deadline, and does not count against the application's pending calls.
class Completer {
 public:
  Completer(Stub stub, std::string command_id)
      : stub_(std::move(stub)), command_id_(std::move(command_id)) {}

  void Send(v1::NodeCommandResult result) const {
    const bool is_lease = result.has_lease();
    v1::CompleteNodeCommandRequest request;
    request.set_command_id(command_id_);
    *request.mutable_result() = std::move(result);
    Call call = CallFor(request);
    call.on_loop = [self = *this, is_lease](const absl::Status& status,
                                            const std::string& /*reply*/) {
      if (absl::IsInvalidArgument(status)) is_lease ? self.Refuse(status) : self.Fail(status);
    };
    stub_.engine().RunOnLoop([&engine = stub_.engine(), call = std::move(call)]() mutable {
      engine.connection().Start(std::move(call));
    });
  }

  // Asking again would only get another grant that the server cannot take.
  void Refuse(const absl::Status& status) const {
    v1::NodeCommandResult result;
    result.mutable_lease()->mutable_refusal()->set_message(
        absl::StrCat("the node's answer to its lease is unfit: ", status.message()));
    Send(std::move(result));
  }

  void Fail(const absl::Status& status) const {
    constexpr size_t kMaxText = 8 * kKiB;
    const std::string text(status.message().substr(0, kMaxText));
    v1::NodeCommandResult result;
    result.set_error(text.empty()   ? status.ToString()
                     : IsUtf8(text) ? text
                                    : absl::CHexEscape(text));
    Send(std::move(result));
  }

  // As a StatusCallback.
  void operator()(const absl::Status& status, v1::NodeCommandResult result = {}) const {
    status.ok() ? Send(std::move(result)) : Fail(status);
  }

 private:
  Stub stub_;
  std::string command_id_;
};

void Lease(NodeHandler& handler, const v1::LeaseWorker& request, const Completer& complete) {
  handler.LeaseWorker(request, [complete](const absl::StatusOr<v1::LeaseResult>& lease) {
    v1::NodeCommandResult result;
    if (lease.ok()) *result.mutable_lease() = *lease;
    complete(lease.status(), std::move(result));
  });
}

void Stop(NodeHandler& handler, const v1::StopWorker& request, const Completer& complete) {
  handler.StopWorker(request, [complete](const absl::Status& status) {
    v1::NodeCommandResult result;
    result.set_worker_ended(true);
    complete(status, std::move(result));
  });
}

void Dispatch(NodeHandler& handler, const v1::NodeCommand& command, const Completer& complete) {
  switch (command.action_case()) {
    case v1::NodeCommand::kLeaseWorker:
      return Lease(handler, command.lease_worker(), complete);
    case v1::NodeCommand::kCancelLease:
      handler.CancelLease(command.cancel_lease().lease_id());
      return complete(absl::OkStatus());
    case v1::NodeCommand::kStartActor:
      return handler.StartActor(command.start_actor().actor(), complete);
    case v1::NodeCommand::kStopWorker:
      return Stop(handler, command.stop_worker(), complete);
    case v1::NodeCommand::kPrepareBundles:
      return handler.PrepareBundles(command.prepare_bundles(), complete);
    case v1::NodeCommand::kCommitBundles:
      return handler.CommitBundles(command.commit_bundles(), complete);
    case v1::NodeCommand::kReleaseBundles:
      return handler.ReleaseBundles(command.release_bundles(), complete);
    case v1::NodeCommand::kReconcile:
      for (const auto& id : command.reconcile().abandoned_lease_ids()) handler.CancelLease(id);
      return handler.Reconcile(command.reconcile(), complete);
    case v1::NodeCommand::ACTION_NOT_SET:
      return complete(absl::UnimplementedError("this node's library does not know the command"));
  }
}

}  // namespace

Subscription ServeCommands(const Stub& stub, std::string node_id,
                           std::shared_ptr<NodeHandler> handler, StatusCallback done) {
  v1::WatchNodeCommandsRequest request;
  request.set_node_id(std::move(node_id));
  // After a gap the server restates the commands that are open, and some have been seen before.
  const auto seen = std::make_shared<std::set<std::string>>();
  ChangeCallback<v1::NodeCommand> on_change =
      [stub, seen, handler = std::move(handler)](const Change<v1::NodeCommand>& change) {
        const std::string& id = change.record.id();
        if (change.type == ChangeType::kDelete) seen->erase(id);
        if (change.type == ChangeType::kPut && seen->insert(id).second) {
          Dispatch(*handler, change.record, Completer(stub, id));
        }
      };
  return stub.Subscribe(std::move(request), {}, std::move(on_change), std::move(done));
}

}  // namespace gcs::client
