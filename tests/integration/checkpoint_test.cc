#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "accessors/actor_info_accessor.h"
#include "accessors/admin_accessor.h"
#include "accessors/job_info_accessor.h"
#include "accessors/key_value_accessor.h"
#include "accessors/node_info_accessor.h"
#include "accessors/placement_group_info_accessor.h"
#include "accessors/task_info_accessor.h"
#include "accessors/worker_info_accessor.h"
#include "base/random.h"
#include "storage/batch.h"
#include "tests/compat/sample.h"
#include "tests/support/live_store.h"
#include "tests/support/recorder.h"

namespace gcs {
namespace {

using Flags = std::vector<std::string>;

std::unique_ptr<GcsClient> Connect(const std::string& address, bool finds_leader = true) {
  return Must(GcsClient::Connect({.address = address,
                                  .timeout = absl::Minutes(2),
                                  .connect_timeout = absl::Minutes(2),
                                  .finds_leader = finds_leader}));
}

v1::ServerStatus Status(Accessors& store) {
  return Must(AWAIT(v1::ServerStatus, store.Admin().AsyncGetStatus(done)));
}
v1::Checkpoint Create(Accessors& store) {
  return Must(AWAIT(v1::Checkpoint, store.Admin().AsyncCreateCheckpoint(done)));
}
Revision Put(Accessors& store, const std::string& key, const std::string& value = "v") {
  return Must(AWAIT(PutResult, store.Kv().AsyncPut("", key, value, done))).revision;
}
absl::StatusOr<v1::KeyValue> Get(Accessors& store, const std::string& key) {
  return AWAIT(v1::KeyValue, store.Kv().AsyncGet("", key, done));
}

// Takes the place of a file, so that a test decides how far its reader gets.
class Pipe {
 public:
  explicit Pipe(std::string path) : path_(std::move(path)) {
    std::filesystem::remove(path_);
    EXPECT_EQ(mkfifo(path_.c_str(), 0600), 0);
  }
  ~Pipe() { unlink(path_.c_str()); }

  // Returns when the next reader has taken nearly all. It sees the end once the result is closed.
  FileDescriptor Feed(absl::string_view bytes) const {
    FileDescriptor end(open(path_.c_str(), O_WRONLY | O_CLOEXEC));
    Must(WriteAll(end, bytes, path_));
    return end;
  }

 private:
  const std::string path_;
};

// `old_` writes checkpoints of its memory store.
class CheckpointTest : public testing::Test {
 protected:
  std::string Refusal(Flags flags) {
    flags.insert(flags.begin(), {kGcsd, "--listen=127.0.0.1:0"});
    Process process(flags);
    EXPECT_EQ(process.Wait(), 1);
    return process.err();
  }
  std::vector<std::string> Names() const {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(directory_.Path("c"))) {
      names.push_back(entry.path().filename());
    }
    std::ranges::sort(names);
    return names;
  }

  const TempDir directory_;
  const std::string to_ = "--checkpoint-to=file://" + directory_.Path("c");
  const std::string from_ = "--restore-from=file://" + directory_.Path("c");
  const std::string disk_ = "--store=disk:" + directory_.Path("disk");
  LiveStore old_{"memory", {to_, "--keep-checkpoints=2"}};
  std::unique_ptr<GcsClient> client_ = old_.Connect();
};

class RestoreTest : public CheckpointTest, public testing::WithParamInterface<const char*> {};
INSTANTIATE_TEST_SUITE_P(EveryBackend, RestoreTest,
                         testing::Values("memory", "disk", "redis", "postgres"));

TEST_P(RestoreTest, ANewClusterHasTheOldDataAndNoneOfTheOldLife) {
  FillSample(*client_);
  const Revision token = Put(*client_, "kept");
  const auto lease = Must(AWAIT(v1::TaskLease, client_->Tasks().AsyncGetTaskLease("live", done)));
  const auto session =
      Must(AWAIT(KeySession, client_->Kv().AsyncOpenSession("", absl::Hours(1), done)));
  client_->Kv().AsyncPut("", "in a session", "", {.session_id = session.id}, nullptr);
  Put(*client_, "stored");
  const v1::Checkpoint checkpoint = Create(*client_);
  const Revision last_issued = Put(*client_, "late");
  old_.server().process().Kill();

  LiveStore restored(GetParam(), {from_});
  const auto client = restored.Connect();
  EXPECT_NE(Status(*client).cluster_id(), checkpoint.cluster_id());
  EXPECT_EQ(Must(Get(*client, "kept")).value(), "v");
  EXPECT_FAILS(Get(*client, "late"), kNotFound);
  EXPECT_FAILS(Get(*client, "in a session"), kNotFound);
  EXPECT_EQ(Must(AWAIT(v1::KeyValue, client->Kv().AsyncGet("ns", "large", done))).value().size(),
            kMiB + 3);
  EXPECT_FAILS(AWAIT(v1::KeyValue, client->Kv().AsyncGet("ns", "mortal", done)), kNotFound);
  EXPECT_OK(AWAIT(v1::ActorCheckpoint, client->Actors().AsyncGetCheckpoint("live", done)));

  const auto node = Must(AWAIT(v1::Node, client->Nodes().AsyncGet("live", done)));
  EXPECT_EQ(node.state(), v1::NODE_STATE_DEAD);
  EXPECT_THAT(node.death().message(), HasSubstr("restored"));
  EXPECT_EQ(Must(AWAIT(v1::Worker, client->Workers().AsyncGet("live", done))).state(),
            v1::WORKER_STATE_DEAD);
  EXPECT_EQ(Must(AWAIT(v1::Actor, client->Actors().AsyncGet("live", done))).state(),
            v1::ACTOR_STATE_DEAD);
  const auto task = Must(AWAIT(v1::Task, client->Tasks().AsyncGet("live", done)));
  EXPECT_EQ(task.state(), v1::TASK_STATE_PENDING);
  EXPECT_EQ(Must(AWAIT(v1::Job, client->Jobs().AsyncGet(task.job_id(), done))).state(),
            v1::JOB_STATE_FINISHED);

  EXPECT_GT(Put(*client, "new"), last_issued);
  EXPECT_FAILS(AWAIT(void, client->Tasks().AsyncRenewTaskLease("live", lease.token(), done)),
               kFailedPrecondition);
  for (const v1::KeyCondition& fence : {IfRevision(token), IfCreatedAt(token)}) {
    EXPECT_FAILS(
        AWAIT(PutResult, client->Kv().AsyncPut("", "kept", "", {.condition = fence}, done)),
        kAborted);
  }
  EXPECT_EQ(Status(*client).pending_cleanups(), 0);
}

TEST_P(RestoreTest, TheFinalCheckpointMovesTheSameClusterToAnotherBackend) {
  FillSample(*client_);
  const std::string before = DescribeSample(*client_);

  old_.server().process().Signal(SIGTERM);
  EXPECT_EQ(old_.server().process().Wait(), 0);

  LiveStore restored(GetParam(), {from_, "--keep-identity"});
  EXPECT_EQ(WithoutRevision(DescribeSample(*restored.Connect())), WithoutRevision(before));
}

TEST_F(CheckpointTest, TheFinalCheckpointMovesAClusterFromPostgres) {
  LiveStore first("postgres", {to_});
  FillSample(*first.Connect());
  const std::string before = DescribeSample(*first.Connect());
  first.server().process().Signal(SIGTERM);
  EXPECT_EQ(first.server().process().Wait(), 0);
  LiveStore restored("disk", {from_, "--keep-identity"});
  EXPECT_EQ(WithoutRevision(DescribeSample(*restored.Connect())), WithoutRevision(before));
}

TEST_F(CheckpointTest, OnlyAFinalCheckpointKeepsItsIdentity) {
  Create(*client_);
  EXPECT_THAT(Refusal({disk_, from_, "--keep-identity"}),
              HasSubstr("not written as its server stopped"));
}

TEST_F(CheckpointTest, AServerThatARestoreHasReplacedDoesNotBuryTheNewCheckpoints) {
  Create(*client_);
  ServerProcess restored(kGcsd, {"--store=memory:", from_, to_});
  Must(restored.Start("wrote"));
  const std::vector<std::string> names = Names();
  EXPECT_FAILS(AWAIT(v1::Checkpoint, client_->Admin().AsyncCreateCheckpoint(done)), kInternal,
               "another has written");
  old_.server().process().Signal(SIGTERM);
  EXPECT_EQ(old_.server().process().Wait(), 0);
  EXPECT_EQ(Names(), names);
}

TEST_F(CheckpointTest, AnOldSubscriptionIsResynchronised) {
  ServerProcess server(kGcsd, {"--store=memory:", to_, from_});
  Must(server.Start());
  EXPECT_THAT(server.process().err(), HasSubstr("no checkpoint yet, so this is a first start"));
  Recorder<v1::KeyValue> seen;
  const auto client = Connect(server.address());
  Must(AWAIT(void, client->Kv().AsyncSubscribePrefix("", "", seen.callback(), done).Detach()));
  Put(*client, "kept");
  Create(*client);
  Put(*client, "late");
  ASSERT_TRUE(WaitUntil([&] { return seen.view().contains("late"); }));
  Must(server.Start());
  Put(*client, "new");
  ASSERT_TRUE(
      WaitUntil([&] { return seen.view().contains("new") && !seen.view().contains("late"); }));
  EXPECT_TRUE(seen.view().contains("kept"));
  EXPECT_THAT(seen.Take(), testing::Contains(HasSubstr("gap")));
}

TEST_F(CheckpointTest, DetachedActorsAndGroupsComeBackOnNewNodes) {
  const auto run_on = [](const std::string& address, const char* name, Accessors& store) {
    Process node({"examples/actor_node", address, name});
    const auto is_there = [&] {
      const auto actor = Must(AWAIT(v1::Actor, store.Actors().AsyncGet("actor", done)));
      const auto group =
          Must(AWAIT(v1::PlacementGroup, store.PlacementGroups().AsyncGet("group", done)));
      return actor.state() == v1::ACTOR_STATE_ALIVE && actor.address().node_id() == name &&
             group.state() == v1::PLACEMENT_GROUP_STATE_CREATED &&
             group.bundles(0).node_id() == name;
    };
    EXPECT_TRUE(WaitUntil(is_there)) << name;
  };
  v1::Actor actor;
  actor.set_id("actor");
  actor.set_detached(true);
  actor.set_max_restarts(-1);
  v1::PlacementGroup group;
  group.set_id("group");
  group.set_detached(true);
  group.set_strategy(v1::PLACEMENT_STRATEGY_PACK);
  (*group.add_bundles()->mutable_resources())["CPU"] = 1;
  Must(AWAIT(Revision, client_->Actors().AsyncCreate(actor, done)));
  Must(AWAIT(Revision, client_->PlacementGroups().AsyncCreate(group, done)));
  run_on(old_.server().address(), "old", *client_);
  Create(*client_);
  LiveStore restored("memory", {from_});
  run_on(restored.server().address(), "new", *restored.Connect());
}

TEST_F(CheckpointTest, TheLastFewAreKeptAndTheStatusNamesTheNewest) {
  EXPECT_FALSE(Status(*client_).checkpoints().has_last());
  Create(*client_);
  const v1::Checkpoint second = Create(*client_);
  const Revision written = Put(*client_, "k");
  const v1::Checkpoint third = Create(*client_);
  EXPECT_EQ(third.revision(), written);
  EXPECT_THAT(Names(), ElementsAre(second.name(), third.name()));
  EXPECT_EQ(Status(*client_).checkpoints().last().url(), third.url());
  EXPECT_TRUE(WaitUntil([&] { return Status(*client_).checkpoints().age_ms() > 20; }));

  LiveStore named("memory", {"--restore-from=" + second.url()});
  const auto client = named.Connect();
  EXPECT_FAILS(Get(*client, "k"), kNotFound);
  EXPECT_FAILS(AWAIT(v1::Checkpoint, client->Admin().AsyncCreateCheckpoint(done)),
               kFailedPrecondition, "--checkpoint-to");
}

TEST_F(CheckpointTest, ATimerWritesOneAfterEachChangeOrLossAndARestartKnowsTheLast) {
  ServerProcess timed(kGcsd, {disk_, to_, "--checkpoint-every=10ms"});
  Must(timed.Start("checkpoint-00000001"));
  const auto client = Connect(timed.address());
  // Its age falls each time that it is found to be current.
  int64_t age_ms = 0;
  int looks = 0;
  ASSERT_TRUE(WaitUntil([&] {
    const int64_t earlier = std::exchange(age_ms, Status(*client).checkpoints().age_ms());
    return (looks += age_ms < earlier ? 1 : 0) == 5;
  }));
  EXPECT_THAT(timed.process().err(), testing::Not(HasSubstr("checkpoint-00000002")));
  Must(AWAIT(PutResult, client->Kv().AsyncPut("", "k", "v", done)));
  Must(timed.process().AwaitLine("checkpoint-00000002").status());
  std::filesystem::rename(directory_.Path("c"), directory_.Path("lost"));
  EXPECT_TRUE(WaitUntil([&] {
    return absl::StrContains(Status(*client).checkpoints().last().url(), "00000001") &&
           std::filesystem::exists(directory_.Path("c"));
  }));
  timed.process().Kill();
  ServerProcess again(kGcsd, {disk_, to_, "--checkpoint-every=24h"});
  Must(again.Start());
  EXPECT_TRUE(
      WaitUntil([&] { return Status(*Connect(again.address())).checkpoints().has_last(); }));
}

TEST_F(CheckpointTest, AFailureIsInTheStatusAndTheServerGoesOn) {
  Must(WriteFileSynced(directory_.Path("c"), "a file is in the way"));
  EXPECT_FAILS(AWAIT(v1::Checkpoint, client_->Admin().AsyncCreateCheckpoint(done)), kInternal,
               "in the way");
  EXPECT_THAT(Status(*client_).checkpoints().problem(), HasSubstr("in the way"));
  std::filesystem::remove(directory_.Path("c"));
  Create(*client_);
  EXPECT_EQ(Status(*client_).checkpoints().problem(), "");
}

TEST_F(CheckpointTest, AStoreThatHoldsAClusterIsLeftAsItIs) {
  Put(*client_, "k", "old");
  Create(*client_);
  LiveStore restored("disk", {from_});
  Put(*restored.Connect(), "k", "new");
  Must(restored.server().Start());
  EXPECT_THAT(restored.server().process().err(), HasSubstr("nothing is restored"));
  EXPECT_EQ(Must(Get(*restored.Connect(), "k")).value(), "new");
}

TEST_F(CheckpointTest, ADamagedOneIsRefusedWithTheStoreUntouched) {
  const v1::Checkpoint good = Create(*client_);
  const v1::Checkpoint bad = Create(*client_);
  std::filesystem::resize_file(directory_.Path("c/" + bad.name() + "/records.zst"), 20);
  const std::string refusal = Refusal({disk_, from_});
  EXPECT_THAT(refusal, HasSubstr(bad.name() + ": its data is truncated"));
  EXPECT_THAT(refusal, HasSubstr("the last good one is " + good.url()));
  EXPECT_OK(ServerProcess(kGcsd, {disk_}).Start());

  Process verify({"cli/gcsctl", "checkpoint", "verify", "file://" + directory_.Path("c")});
  EXPECT_EQ(verify.Wait(), 1);
  EXPECT_THAT(verify.err(), HasSubstr("the last good one is " + good.url()));
  EXPECT_EQ(Process({"cli/gcsctl", "checkpoint", "verify", good.url()}).Wait(), 0);
}

// The data is a pipe, which is fed whole for the verification and then only in part.
TEST_F(CheckpointTest, AnInterruptedRestoreIsNeverServedAndStartsAgain) {
  const v1::Checkpoint before = Create(*client_);
  v1::Node node;
  node.set_id("n");
  Must(AWAIT(Registration, client_->Nodes().AsyncRegister(node, done)));
  Random random(1);
  for (int i = 0; i < 40; ++i) Put(*client_, absl::StrCat(i), random.Bytes(kMiB / 2));
  const v1::Checkpoint piped = Create(*client_);
  const std::string data = directory_.Path("c/" + piped.name() + "/records.zst");
  const std::string content = Must(ReadFile(data));
  ServerProcess server(kGcsd, {disk_, "--restore-from=" + piped.url()});
  {
    const Pipe pipe(data);
    server.Launch();
    pipe.Feed(content);
    Must(server.process().AwaitLine("restoring"));
    const FileDescriptor held = pipe.Feed(content.substr(0, content.size() * 3 / 4));
    server.process().Kill();
  }
  EXPECT_THAT(Refusal({disk_}), HasSubstr("a restore into it was interrupted"));
  EXPECT_THAT(Refusal({disk_, from_ + "/nothing"}), HasSubstr("an earlier restore is unfinished"));

  ServerProcess again(kGcsd, {disk_, "--restore-from=" + before.url()});
  Must(again.Start());
  const auto client = Connect(again.address());
  EXPECT_THAT(Must(AWAIT(Page<v1::KeyValue>, client->Kv().AsyncList("", "", {}, done))).items,
              IsEmpty());
  EXPECT_FAILS(AWAIT(v1::Node, client->Nodes().AsyncGet("n", done)), kNotFound);
}

class SharedStoreTest : public CheckpointTest {
 protected:
  void SetUp() override { Must(redis_.Start()); }

  RedisProcess redis_;
  const std::string store_ = "--store=" + redis_.url();
};

TEST_F(SharedStoreTest, AStandbyFollowsARestoreAndWritesNoCheckpointUntilItLeads) {
  for (int i = 0; i < 3000; ++i) client_->Kv().AsyncPut("", absl::StrCat(i), "v", nullptr);
  v1::Task task;
  task.set_id("t");
  const Revision revision = Must(AWAIT(Revision, client_->Tasks().AsyncAdd(task, done)));
  Create(*client_);
  std::array<ServerProcess, 2> servers = {ServerProcess(kGcsd, {store_, from_, to_}),
                                          ServerProcess(kGcsd, {store_, from_, to_})};
  for (ServerProcess& server : servers) server.Launch();
  const auto client = Connect(servers[0].address() + "," + servers[1].address());
  const std::string cluster_id = Status(*client).cluster_id();
  const bool first_leads = absl::StrContains(servers[0].process().err(), "restored");
  ServerProcess& leader = servers[first_leads ? 0 : 1];
  ServerProcess& standby = servers[first_leads ? 1 : 0];
  ASSERT_TRUE(WaitUntil(
      [&] { return Status(*Connect(standby.address(), false)).cluster_id() == cluster_id; }));
  EXPECT_FALSE(Status(*Connect(standby.address(), false)).has_checkpoints());
  Must(leader.process().AwaitLine("wrote"));
  leader.process().Kill();
  EXPECT_EQ(Must(AWAIT(v1::Task, client->Tasks().AsyncGet("t", done))).revision(), revision);
  EXPECT_EQ(Create(*client).cluster_id(), cluster_id);
  EXPECT_THAT(standby.process().err(), testing::Not(HasSubstr("starting again")));

  Must(leader.StandBy());
  leader.process().Signal(SIGTERM);
  EXPECT_EQ(leader.process().Wait(), 0);
  EXPECT_EQ(Names().size(), 3);
}

TEST_F(SharedStoreTest, AnEmptiedStoreIsLeftToItsLiveLeader) {
  Create(*client_);
  ServerProcess leader(kGcsd, {store_});
  Must(leader.Start());
  const auto client = Connect(leader.address());
  Put(*client, "k");
  leader.process().Freeze();
  redis_.Cli({"FLUSHALL"});
  ServerProcess newcomer(kGcsd, {"--store=redis://" + redis_.address() + "?grace=1m", from_});
  newcomer.Launch();
  EXPECT_EQ(Status(*Connect(newcomer.address(), false)).revision(), 0);
  leader.process().Signal(SIGCONT);
  EXPECT_OK(newcomer.process().AwaitLine("standing by"));
  EXPECT_OK(Get(*client, "k"));
}

}  // namespace
}  // namespace gcs
