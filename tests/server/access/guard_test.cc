#include "accessors/actor_info_accessor.h"
#include "accessors/admin_accessor.h"
#include "accessors/channel_accessor.h"
#include "accessors/error_info_accessor.h"
#include "accessors/job_info_accessor.h"
#include "accessors/key_value_accessor.h"
#include "accessors/node_info_accessor.h"
#include "accessors/object_info_accessor.h"
#include "accessors/placement_group_info_accessor.h"
#include "accessors/task_info_accessor.h"
#include "accessors/worker_info_accessor.h"
#include "server/access/identities.h"
#include "server/access/identity_file.h"
#include "server/app/core.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

constexpr char kIdentities[] = R"({
  "red": {"tokens": "red", "quota": "4MiB", "rights": [
    {"namespaces": ["red", "red*"], "write": "*"}, {"namespaces": "shared", "read": "keys"},
    {"namespaces": "blue", "write": "admin"}]},
  "blue": {"tokens": "blue", "rights": [{"namespaces": "blue*", "write": "*"}]},
  "keys": {"tokens": "keys", "rights": [{"namespaces": "*", "read": "keys"}]}
})";

template <typename Record>
Record Named(const std::string& id, const std::string& name_space) {
  Record record;
  record.set_id(id);
  record.set_namespace_(name_space);
  return record;
}

class GuardTest : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    red_ = &As("red");
    blue_ = &As("blue");
  }

  Accessors& As(const std::string& token) {
    network_.credential = credentials_[token] =
        std::make_shared<access::Credential>(Must(access::ParseIdentities(kIdentities)).at(token));
    return NewClient();
  }

  // One record of each kind, whose id and namespace are the team's name.
  void MoveIn(Accessors& team, const std::string& name) {
    Must(CALL(PutResult, team.Kv().AsyncPut(name, name, "secret", done)));
    Must(CALL(Registration, team.Nodes().AsyncRegister(Named<v1::Node>(name, name), done)));
    Must(CALL(Revision, team.Jobs().AsyncAdd(Named<v1::Job>(name, name), done)));
    auto worker = Named<v1::Worker>(name, "ignored");
    worker.set_node_id(name);
    Must(CALL(Revision, team.Workers().AsyncAdd(worker, done)));
    auto actor = Named<v1::Actor>(name, name);
    actor.set_job_id(name);
    actor.set_name("named");
    Must(CALL(Revision, team.Actors().AsyncRegister(actor, done)));
    Must(CALL(uint64_t, team.Actors().AsyncAddCheckpoint(name, "secret", done)));
    auto group = Named<v1::PlacementGroup>(name, name);
    group.set_job_id(name);
    (*group.add_bundles()->mutable_resources())["CPU"] = 1;
    Must(CALL(Revision, team.PlacementGroups().AsyncCreate(group, done)));
    Must(CALL(Revision, team.Tasks().AsyncAdd(Named<v1::Task>(name, name), done)));
    Must(CALL(v1::TaskLease, team.Tasks().AsyncAddTaskLease(name, name, absl::Hours(1), done)));
    Must(CALL(void, team.Tasks().AsyncAddEvents({Events(name + "-soft", name)}, done)));
    Must(CALL(Revision, team.Objects().AsyncAddLocation(name, name, done)));
  }

  static v1::TaskEvents Events(const std::string& task_id, const std::string& job_id) {
    v1::TaskEvents events;
    events.set_task_id(task_id);
    events.set_job_id(job_id);
    return events;
  }

  Accessors* red_ = nullptr;
  Accessors* blue_ = nullptr;
  std::map<std::string, std::shared_ptr<access::Credential>> credentials_;
};

#define EXPECT_DENIED(T, ...) EXPECT_FAILS(CALL(T, __VA_ARGS__), kPermissionDenied, "may not")

TEST_F(GuardTest, OneTeamCanNeitherReadNorChangeAnothersRecords) {
  MoveIn(*red_, "red");
  MoveIn(*blue_, "blue");
  const std::string session =
      Must(CALL(KeySession, blue_->Kv().AsyncOpenSession("blue", absl::Hours(1), done))).id;
  const std::vector<std::string> before = DumpState();
  Accessors& red = *red_;
  v1::Fence fence;
  fence.set_namespace_("blue");
  v1::JobError error;
  error.set_job_id("blue");
  auto in_their_job = Named<v1::Task>("new", "red");
  in_their_job.set_job_id("blue");
  v1::Worker on_their_node;
  on_their_node.set_id("new");
  on_their_node.set_node_id("blue");

  EXPECT_FAILS(CALL(v1::KeyValue, red.Kv().AsyncGet("blue", "blue", done)), kPermissionDenied,
               "identity 'red' may not read keys in the namespace 'blue'");
  EXPECT_DENIED(std::vector<v1::KeyValue>, red.Kv().AsyncMultiGet("blue", {"blue"}, done));
  EXPECT_DENIED(Page<v1::KeyValue>, red.Kv().AsyncList("blue", "", {}, done));
  EXPECT_DENIED(void, Keep(red.Kv().AsyncSubscribePrefix("blue", "", nullptr, done)));
  EXPECT_DENIED(PutResult, red.Kv().AsyncPut("", "k", "v", done));
  EXPECT_DENIED(PutResult, red.Kv().AsyncPut("shared", "k", "v", done));
  EXPECT_DENIED(PutResult, red.Kv().AsyncPut("red", "k", "v", {.session_id = session}, done));
  EXPECT_DENIED(PutResult, red.WithFence(fence)->Kv().AsyncPut("red", "k", "v", done));
  EXPECT_DENIED(uint64_t, red.Kv().AsyncDeletePrefix("blue", "", done));
  EXPECT_DENIED(Revision, red.Kv().AsyncTransact(
                              KeyTransaction().If("blue", "blue", IfValue("secret")), done));
  EXPECT_DENIED(Revision, red.Kv().AsyncTransact(
                              KeyTransaction().Put("red", "k", "v").Delete("blue", "blue"), done));
  EXPECT_DENIED(void, red.Kv().AsyncCloseSession(session, done));
  EXPECT_DENIED(v1::Node, red.Nodes().AsyncGet("blue", done));
  EXPECT_DENIED(Revision, red.Nodes().AsyncUnregister("blue", done));
  EXPECT_DENIED(void, red.Nodes().AsyncHeartbeat("blue", done));
  EXPECT_DENIED(void, red.Nodes().AsyncReportResources("blue", {}, done));
  EXPECT_DENIED(Revision, red.Jobs().AsyncMarkFinished("blue", done));
  EXPECT_DENIED(Revision, red.Jobs().AsyncAdd(Named<v1::Job>("new", "blue"), done));
  EXPECT_DENIED(Revision, red.Workers().AsyncAdd(on_their_node, done));
  EXPECT_DENIED(Revision, red.Workers().AsyncReportFailure("blue", {}, done));
  EXPECT_DENIED(v1::Actor, red.Actors().AsyncGetByName("blue", "named", done));
  EXPECT_DENIED(v1::ActorCheckpoint, red.Actors().AsyncGetCheckpoint("blue", done));
  EXPECT_DENIED(Revision, red.Actors().AsyncKill("blue", done));
  EXPECT_DENIED(Revision, red.PlacementGroups().AsyncRemove("blue", done));
  EXPECT_DENIED(std::vector<v1::WaitReason>, red.PlacementGroups().AsyncExplain("blue", done));
  EXPECT_DENIED(uint64_t, red.Tasks().AsyncDelete({"red", "blue"}, done));
  EXPECT_DENIED(Revision, red.Tasks().AsyncAdd(in_their_job, done));
  EXPECT_DENIED(v1::TaskLease, red.Tasks().AsyncGetTaskLease("blue", done));
  EXPECT_DENIED(std::vector<ClaimedTask>, red.Tasks().AsyncClaim({"red", "blue"}, done));
  EXPECT_DENIED(void, red.Tasks().AsyncAddEvents({Events("blue-soft", "red")}, done));
  EXPECT_DENIED(bool, red.Objects().AsyncRemoveLocation("blue", "blue", done));
  EXPECT_DENIED(Revision, red.Objects().AsyncAddLocation("blue", "red", done));
  EXPECT_DENIED(void, red.Channels().AsyncPublish("blue-news", "", done));
  EXPECT_DENIED(void, Keep(red.Channels().AsyncSubscribe("blue-news", nullptr, done)));
  EXPECT_DENIED(void, red.Errors().AsyncReportJobError(error, done));
  EXPECT_DENIED(v1::Checkpoint, red.Admin().AsyncCreateCheckpoint(done));
  EXPECT_EQ(DumpState(), before);
  EXPECT_EQ((core().admin().stats.refusals.at({"red", "rights"})), 36);

  EXPECT_OK(CALL(Revision,
                 red.Kv().AsyncTransact(
                     KeyTransaction().If("shared", "k", IfAbsent()).Put("red-2", "k", "v"), done)));
  EXPECT_OK(CALL(void, red.Channels().AsyncPublish("red-news", "", done)));
}

TEST_F(GuardTest, ListingsAndSubscriptionsShowOnlyWhatMayBeRead) {
  Recorder<v1::Actor> actors;
  Recorder<v1::TaskLease> leases;
  Recorder<v1::NodeResources> resources;
  Recorder<v1::JobError> errors;
  MoveIn(*blue_, "blue");
  FOLLOW(actors, red_->Actors().AsyncSubscribeAll(on_change, done));
  FOLLOW(leases, red_->Tasks().AsyncSubscribeAllTaskLeases(on_change, done));
  FOLLOW(resources, red_->Nodes().AsyncSubscribeResources(on_change, done));
  FOLLOW(errors, red_->Errors().AsyncSubscribeAll(on_change, done));
  MoveIn(*red_, "red");
  MoveIn(*blue_, "blue-2");
  for (const char* job : {"blue", "red"}) {
    v1::JobError error;
    error.set_job_id(job);
    error.set_message("failed");
    Must(CALL(void, store().Errors().AsyncReportJobError(error, done)));
  }
  Accessors& red = *red_;
  const auto only_red = ElementsAre("red");
  EXPECT_THAT(
      Ids(Must(CALL(Page<v1::NamespaceUsage>, red.Kv().AsyncListNamespaces({}, done))).items),
      only_red);
  EXPECT_THAT(Ids(Must(CALL(Page<v1::Node>, red.Nodes().AsyncList({}, {}, done))).items), only_red);
  EXPECT_THAT(
      Ids(Must(CALL(Page<v1::NodeResources>, red.Nodes().AsyncListResources({}, done))).items),
      only_red);
  EXPECT_THAT(Ids(Must(CALL(Page<v1::Job>, red.Jobs().AsyncList({}, done))).items), only_red);
  EXPECT_THAT(Ids(Must(CALL(Page<v1::Worker>, red.Workers().AsyncList({}, {}, done))).items),
              only_red);
  EXPECT_THAT(Ids(Must(CALL(Page<v1::Actor>, red.Actors().AsyncList({}, {}, done))).items),
              only_red);
  EXPECT_THAT(
      Ids(Must(CALL(Page<v1::PlacementGroup>, red.PlacementGroups().AsyncList({}, {}, done)))
              .items),
      only_red);
  EXPECT_THAT(Ids(Must(CALL(Page<v1::Task>, red.Tasks().AsyncList({}, {}, done))).items), only_red);
  EXPECT_THAT(Ids(Must(CALL(TaskEventsPage, red.Tasks().AsyncListEvents({}, {}, done))).items),
              ElementsAre("red-soft"));
  EXPECT_THAT(
      Ids(Must(CALL(Page<v1::ObjectLocations>, red.Objects().AsyncList("", {}, done))).items),
      only_red);
  EXPECT_THAT(Must(CALL(std::vector<std::string>, red.Admin().AsyncFindIds("tasks", "b", done))),
              IsEmpty());
  EXPECT_THAT(Must(CALL(v1::ServerStatus, red.Admin().AsyncGetStatus(done))).subscribers(),
              IsEmpty());

  Must(CALL(uint64_t, store().Tasks().AsyncDelete({"blue", "red"}, done)));
  EXPECT_THAT(actors.Take(), testing::AllOf(testing::Not(IsEmpty()), testing::Each("put red")));
  EXPECT_THAT(leases.Take(), ElementsAre("put red", "delete red"));
  EXPECT_THAT(resources.Take(), ElementsAre("put red"));
  EXPECT_THAT(errors.Take(), ElementsAre("put red"));
}

TEST_F(GuardTest, ARightIsForItsKindAlone) {
  Put("k");
  Accessors& reader = As("keys");
  EXPECT_OK(CALL(v1::KeyValue, reader.Kv().AsyncGet("ns", "k", done)));
  EXPECT_DENIED(bool, reader.Kv().AsyncDelete("ns", "k", done));
  EXPECT_DENIED(Page<v1::Task>, reader.Tasks().AsyncList({}, {}, done));
  EXPECT_DENIED(std::string, reader.Jobs().AsyncGetNextId(done));
}

TEST_F(GuardTest, AQuotaCountsEveryKindAndStopsOnlyItsOwnTeamsGrowth) {
  MoveIn(*red_, "red");
  const auto put = [&](Accessors& team, const char* name_space, size_t bytes) {
    return CALL(PutResult, team.Kv().AsyncPut(name_space, "k", std::string(bytes, 'x'), done));
  };
  EXPECT_OK(put(*red_, "red-2", 2 * kMiB));
  EXPECT_OK(CALL(uint64_t,
                 red_->Actors().AsyncAddCheckpoint("red", std::string(3 * kMiB / 2, 'x'), done)));
  EXPECT_FAILS(put(*red_, "red", kMiB), kResourceExhausted, "identity 'red'");
  EXPECT_FAILS(put(*red_, "red", 20 * kMiB), kResourceExhausted);
  EXPECT_OK(put(*blue_, "blue", 8 * kMiB));
  EXPECT_OK(put(*red_, "red-2", 1));
  EXPECT_OK(put(*red_, "red", kMiB));
  EXPECT_EQ((core().admin().stats.refusals.at({"red", "quota"})), 2);
}

TEST_F(GuardTest, AQuotaCountsBytesAsTheServersOwnDoes) {
  const auto used = [&] {
    return Must(CALL(v1::ServerStatus, store().Admin().AsyncGetStatus(done))).memory_used();
  };
  const uint64_t before = used();
  KeyTransaction puts;
  for (int i = 0; i < 100; ++i) puts.Put("red", absl::StrCat(i), "");
  Must(CALL(Revision, red_->Kv().AsyncTransact(puts, done)));
  const auto usage = Must(CALL(Page<v1::NamespaceUsage>, red_->Kv().AsyncListNamespaces({}, done)));
  EXPECT_GT(usage.items.at(0).bytes(), (used() - before) * 9 / 10);
}

TEST_F(GuardTest, AnIdGivesNoWayIntoAnotherTeam) {
  MoveIn(*red_, "red");
  MoveIn(*blue_, "blue");
  Must(CALL(Revision, red_->Tasks().AsyncAdd(Named<v1::Task>("blue-soft", "red"), done)));
  EXPECT_THAT(Ids(Must(CALL(TaskEventsPage, red_->Tasks().AsyncListEvents({}, {}, done))).items),
              ElementsAre("red-soft"));
  auto group = Named<v1::PlacementGroup>("new", "red");
  group.set_job_id("red");
  group.set_creator_actor_id("blue");
  (*group.add_bundles()->mutable_resources())["CPU"] = 1;
  EXPECT_DENIED(Revision, red_->PlacementGroups().AsyncCreate(group, done));
}

TEST_F(GuardTest, AClaimThatWaitsGetsNoTaskOnceItsTokenIsRetired) {
  MoveIn(*red_, "red");
  red_->Tasks().AsyncClaim({.node_id = "red", .name_space = "red", .wait = absl::Seconds(5)},
                           nullptr);
  loop_.RunUntilIdle();
  credentials_.at("red")->is_retired = true;
  Must(CALL(Revision, store().Tasks().AsyncAdd(Named<v1::Task>("new", "red"), done)));
  EXPECT_EQ(Must(CALL(v1::Task, store().Tasks().AsyncGet("new", done))).state(),
            v1::TASK_STATE_PENDING);
}

TEST_F(GuardTest, ASessionEndsWhenItsTokenIsRetired) {
  Recorder<v1::KeyValue> keys;
  FOLLOW(keys, red_->Kv().AsyncSubscribePrefix("red", "", on_change, done));
  credentials_.at("red")->is_retired = true;
  loop_.Advance(absl::Milliseconds(1100));
  // It has come back with blue's rights, which the network now gives.
  Must(CALL(PutResult, store().Kv().AsyncPut("red", "k", "v", done)));
  EXPECT_THAT(keys.Take(), ElementsAre("gap"));
}

}  // namespace
}  // namespace gcs
