#include "server/scheduler/node_commands.h"

#include "absl/strings/match.h"
#include "server/entities/common/checks.h"
#include "server/schema/node_commands.h"
#include "server/schema/nodes.h"

namespace gcs::control {
namespace {

absl::Status NodeIsDead(absl::string_view node_id) {
  return Unavailable("node ", Quoted(node_id), " is dead");
}

FeedOrError Watch(NodeCommands& commands, Context& context,
                  const v1::WatchNodeCommandsRequest& request) {
  GCS_RETURN_IF_ERROR(RequireRow(context.txn, kNodes, "node", request.node_id()).status());
  return commands.Watch(
      request.node_id(),
      context.Watch({&kNodeCommands, Delimited(request.node_id())}, ResumeFrom(request)));
}

absl::Status Complete(NodeCommands& commands, Context& context,
                      const v1::CompleteNodeCommandRequest& request,
                      v1::CompleteNodeCommandReply& /*reply*/) {
  const v1::LeaseResult& lease = request.result().lease();
  GCS_RETURN_IF_ERROR(CheckSize("the result", request.result().ByteSizeLong(), kMaxMessageBytes));
  GCS_RETURN_IF_ERROR(
      CheckEnum("the cause", lease.refusal().reason(), v1::ActorDeathCause::Reason_IsValid));
  if (lease.has_grant())
    GCS_RETURN_IF_ERROR(CheckId("worker", lease.grant().address().worker_id()));
  v1::NodeCommandResult result = request.result();
  result.DiscardUnknownFields();
  context.AfterCommit([&commands, id = request.command_id(), result = std::move(result)] {
    commands.Complete(id, result);
  });
  return absl::OkStatus();
}

}  // namespace

// Counts as the node's watcher while it exists.
class NodeCommands::NodeFeed final : public state::Feed {
 public:
  NodeFeed(NodeCommands& owner, std::string node_id, std::unique_ptr<state::Feed> rows)
      : owner_(owner), node_id_(std::move(node_id)), rows_(std::move(rows)) {
    rows_->OnWake([this] { Wake(); });
    if (++owner_.watchers_[node_id_] == 1) owner_.on_reached_();
  }
  ~NodeFeed() override {
    if (--owner_.watchers_[node_id_] == 0) owner_.watchers_.erase(node_id_);
  }

  Report report() const override { return rows_->report(); }

 private:
  bool Emit(Sink sink) override { return rows_->Pull(sink); }

  NodeCommands& owner_;
  const std::string node_id_;
  const std::unique_ptr<state::Feed> rows_;
};

NodeCommands::NodeCommands(const Environment& env, state::Database& soft, Work on_reached)
    : env_(env),
      soft_(soft),
      on_reached_(std::move(on_reached)),
      // So that a late result of an earlier server's command is not taken for one of ours.
      next_number_(env.random.Next() / 2) {}

void NodeCommands::Send(const std::string& node_id, v1::NodeCommand command, Done done) {
  command.set_id(Delimited(node_id) + BigEndian(next_number_++));
  open_.emplace(command.id(), std::move(done));
  state::Transaction soft(soft_);
  if (IsLive(env_.durable.Find(kNodes, node_id))) {
    soft.Put(kNodeCommands, command.id(), command);
  } else {
    Complete(soft, command.id(), NodeIsDead(node_id));
  }
  soft.Commit();
}

std::unique_ptr<state::Feed> NodeCommands::Watch(const std::string& node_id,
                                                 std::unique_ptr<state::Feed> rows) {
  return std::make_unique<NodeFeed>(*this, node_id, std::move(rows));
}

void NodeCommands::Complete(const std::string& command_id, v1::NodeCommandResult result) {
  env_.runner.Apply(
      [&](Context& context) { Complete(context.soft, command_id, std::move(result)); });
}

void NodeCommands::Complete(state::Transaction& soft, const std::string& command_id,
                            absl::StatusOr<v1::NodeCommandResult> result) {
  auto open = open_.extract(command_id);
  if (!open) return;
  soft.Erase(kNodeCommands, open.key());
  if (!open.mapped()) return;
  env_.loop.Post(guard_.Wrap([done = std::move(open.mapped()),
                              result = std::move(result)]() mutable { done(std::move(result)); }));
}

void NodeCommands::FailAll(absl::string_view node_id) {
  const std::string prefix = Delimited(node_id);
  state::Transaction soft(soft_);
  while (const state::Row command = soft.First({&kNodeCommands, prefix})) {
    Complete(soft, std::string(command.key()), NodeIsDead(node_id));
  }
  soft.Commit();
}

void AddNodeCommandRules(Rules& rules, NodeCommands& commands) {
  rules.AddAllWith(commands, Watch, Complete);
}

}  // namespace gcs::control
