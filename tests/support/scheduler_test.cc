#include "tests/support/scheduler_test.h"

#include "absl/strings/str_join.h"
#include "accessors/node_info_accessor.h"
#include "server/app/core.h"
#include "server/scheduler/scheduler.h"

namespace gcs {
namespace {

std::string Describe(const std::string& node_id, const v1::NodeCommand& command) {
  return v1::NodeCommand::descriptor()->FindFieldByNumber(command.action_case())->name() + " " +
         node_id;
}

}  // namespace

SchedulerTest::SchedulerTest() {
  on_ready_ = [this] {
    sent_.clear();
    core().scheduler().sender.SetRuntime(v1::NODE_RUNTIME_NATIVE, *this);
  };
}

void SchedulerTest::Send(const std::string& node_id, v1::NodeCommand command, Done done) {
  sent_.push_back({node_id, std::move(command), std::move(done)});
}

void SchedulerTest::AddHost(const std::string& id, const Quantities& resources,
                            const Labels& labels) {
  v1::Node node;
  node.set_id(id);
  node.set_timeout_ms(absl::ToInt64Milliseconds(absl::Hours(1)));
  node.mutable_total_resources()->insert(resources.begin(), resources.end());
  node.mutable_labels()->insert(labels.begin(), labels.end());
  Must(CALL(Registration, store().Nodes().AsyncRegister(node, done)));
}

void SchedulerTest::KillHost(const std::string& id) {
  KillNode(id);
  for (Sent& sent : std::exchange(sent_, {})) {
    if (sent.node_id == id) {
      Answer(std::move(sent), absl::UnavailableError("dead"));
    } else {
      sent_.push_back(std::move(sent));
    }
  }
}

std::vector<std::string> SchedulerTest::Open() {
  loop_.RunUntilIdle();
  std::vector<std::string> descriptions;
  descriptions.reserve(sent_.size());
  for (const Sent& sent : sent_) descriptions.push_back(Describe(sent.node_id, sent.command));
  return descriptions;
}

SchedulerTest::Sent SchedulerTest::Take(const std::string& description) {
  const std::vector<std::string> open = Open();
  const auto found = std::ranges::find(open, description);
  if (found == open.end()) {
    throw std::runtime_error("no '" + description + "' among: " + absl::StrJoin(open, ", "));
  }
  const auto at = sent_.begin() + (found - open.begin());
  Sent taken = std::move(*at);
  sent_.erase(at);
  return taken;
}

void SchedulerTest::Answer(Sent sent, absl::StatusOr<v1::NodeCommandResult> result) {
  if (sent.done) sent.done(std::move(result));
  loop_.RunUntilIdle();
}

void SchedulerTest::AgreeToAll() {
  while (!Open().empty()) Agree(Open().front());
}

v1::NodeCommandResult SchedulerTest::Grant(const std::string& worker_id) {
  v1::NodeCommandResult result;
  result.mutable_lease()->mutable_grant()->mutable_address()->set_worker_id(worker_id);
  return result;
}

v1::NodeCommandResult SchedulerTest::Failure(const std::string& error) {
  v1::NodeCommandResult result;
  result.set_error(error);
  return result;
}

v1::Actor SchedulerTest::NewActor(const Quantities& resources) {
  v1::Actor actor;
  actor.set_id("actor");
  actor.set_detached(true);
  actor.mutable_required_resources()->insert(resources.begin(), resources.end());
  return actor;
}

void SchedulerTest::Create(const v1::Actor& actor) {
  Must(CALL(Revision, store().Actors().AsyncCreate(actor, done)));
}

v1::Actor SchedulerTest::Actor(const std::string& id) {
  return Must(CALL(v1::Actor, store().Actors().AsyncGet(id, done)));
}

v1::PlacementGroup SchedulerTest::NewGroup(v1::PlacementStrategy strategy,
                                           const std::vector<double>& cpus) {
  v1::PlacementGroup group;
  group.set_id("group");
  group.set_detached(true);
  group.set_strategy(strategy);
  for (const double count : cpus) (*group.add_bundles()->mutable_resources())["CPU"] = count;
  return group;
}

void SchedulerTest::Create(const v1::PlacementGroup& group) {
  Must(CALL(Revision, store().PlacementGroups().AsyncCreate(group, done)));
}

void SchedulerTest::RemoveGroup(const std::string& id) {
  Must(CALL(Revision, store().PlacementGroups().AsyncRemove(id, done)));
}

v1::PlacementGroup SchedulerTest::Group(const std::string& id) {
  return Must(CALL(v1::PlacementGroup, store().PlacementGroups().AsyncGet(id, done)));
}

std::vector<std::string> SchedulerTest::NodesOfGroup(const std::string& id) {
  std::vector<std::string> node_ids;
  const v1::PlacementGroup group = Group(id);
  for (const v1::Bundle& bundle : group.bundles()) node_ids.push_back(bundle.node_id());
  return node_ids;
}

}  // namespace gcs
