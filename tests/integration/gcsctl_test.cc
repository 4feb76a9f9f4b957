#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/support/live_store.h"

namespace gcs {
namespace {

using nlohmann::json;

class GcsctlTest : public testing::Test {
 protected:
  std::unique_ptr<Process> Start(absl::string_view arguments, absl::string_view input = "") {
    std::vector<std::string> command = absl::StrSplit(arguments, ' ');
    command.insert(command.begin(),
                   {"cli/gcsctl", "--timeout=2m", "--server=" + live_.server().address()});
    return std::make_unique<Process>(command, input);
  }

  std::string Run(absl::string_view arguments, absl::string_view input = "") {
    const auto process = Start(arguments, input);
    EXPECT_EQ(process->Wait(), 0) << arguments << ": " << process->err();
    return process->out();
  }
  json Json(const std::string& arguments) { return json::parse(Run(arguments + " -o json")); }

  void ExpectExit(absl::string_view arguments, int code, const std::string& cause) {
    const auto process = Start(arguments);
    EXPECT_EQ(process->Wait(), code) << arguments << ": " << process->err();
    EXPECT_THAT(process->err(), HasSubstr(cause));
    EXPECT_EQ(process->out(), "");
  }

  // The first record of a watch.
  json Watch(const std::string& arguments) { return Json(arguments + " --count 1")["record"]; }

  LiveStore live_{"memory", {"--node-timeout=1h"}};
};

TEST_F(GcsctlTest, Keys) {
  EXPECT_EQ(Json("kv put a 1"), json({{"revision", 2}, {"created", true}}));
  EXPECT_EQ(Run("kv get a"), "1");
  const std::string binary("\0\xff\n", 3);
  Run("kv put 0x00ff --file - -n other --ttl 1h", binary);
  EXPECT_EQ(Run("kv -n other get 0x00ff"), binary);
  Run("kv renew 0x00ff -n other");
  EXPECT_EQ(Watch("kv watch -n other")["key"], "0x00ff");
  Run("kv txn --if-value a=1 --put b=2 --put c=x=y --del a");
  EXPECT_EQ(Run("kv list"),
            "KEY  REVISION  VALUE_SIZE  VALUE\n"
            "b    4         1           2\n"
            "c    4         3           x=y\n");
  EXPECT_EQ(Json("kv multi-get c a b").size(), 2);
  EXPECT_EQ(Json("kv del b --if-revision 4")["deleted"], 1);
  EXPECT_EQ(Json("kv del --prefix c --yes")["deleted"], 1);
  EXPECT_EQ(Json("kv list"), json::array());
}

TEST_F(GcsctlTest, AnIdThatLooksLikeAListIsOneId) {
  for (const char* id : {"a", "b", "[a,b]"}) Run(absl::StrCat("tasks add ", id));
  EXPECT_EQ(Json("tasks del [a,b]")["deleted"], 1);
  EXPECT_EQ(Json("tasks list").size(), 2);
}

TEST_F(GcsctlTest, AWatchFollowsChangesAndResumesFromACursor) {
  Run("kv put k 1");
  const auto watch = Start("-o json kv watch k --count 2");
  Must(watch->AwaitLine("PUT"));
  Run("kv put k 2");
  ASSERT_EQ(watch->Wait(), 0);
  const std::vector<std::string> lines = absl::StrSplit(watch->out(), '\n');
  const std::string cursor = json::parse(lines.at(1))["cursor"];
  Run("kv del k");
  EXPECT_EQ(Run("kv watch k --count 1 --resume-from " + cursor), "DELETE  k  3  1  2\n");
}

TEST_F(GcsctlTest, NodesAndResources) {
  Run("nodes register n --label zone=a --resource CPU=4");
  Run("nodes heartbeat n");
  Run("nodes label n --set rack=7 --remove zone");
  Run("nodes resources update n --set GPU=1.5");
  Run("nodes resources report n --available CPU=0");
  EXPECT_EQ(Json("nodes list --label rack=7")[0]["labels"], json({{"rack", "7"}}));
  EXPECT_EQ(Json("nodes resources get n")["total"], json({{"CPU", 4}, {"GPU", 1.5}}));
  EXPECT_THAT(Run("nodes resources list"), HasSubstr("CPU=4,GPU=1.5  CPU=0"));
  EXPECT_EQ(Watch("nodes resources watch")["node_id"], "n");
  Run("nodes drain n --reason idle");
  EXPECT_EQ(Watch("nodes watch n")["drain"]["reason"], "IDLE");
  Run("nodes unregister n --message bye");
  EXPECT_THAT(Run("nodes get n"), HasSubstr("reason=IDLE,message=bye"));
}

TEST_F(GcsctlTest, JobsWorkersAndObjects) {
  EXPECT_EQ(Json("jobs next-id")["id"], "0x01000000");
  Run("nodes register n");
  Run("jobs add 0x01000000 --name train --metadata team=ml");
  Run("workers add w --node n --job 0x01000000");
  Run("objects add o --node n --size 9");
  EXPECT_EQ(Json("objects get o")["node_ids"], json({"n"}));
  EXPECT_EQ(Watch("objects watch")["size"], 9);
  EXPECT_EQ(Json("objects remove o --node n")["removed"], true);
  EXPECT_EQ(Json("objects list"), json::array());
  Run("workers fail w --exit-type out-of-memory");
  EXPECT_EQ(Json("workers get w")["exit_type"], "OUT_OF_MEMORY");
  EXPECT_EQ(Json("workers list --state dead").size(), 1);
  EXPECT_EQ(Watch("workers watch --node n")["id"], "w");
  Run("jobs finish 0x01000000");
  EXPECT_EQ(Json("jobs get 0x01000000")["state"], "FINISHED");
  EXPECT_EQ(Json("jobs list --state running"), json::array());
  EXPECT_EQ(Watch("jobs watch")["name"], "train");
}

TEST_F(GcsctlTest, Actors) {
  Run("nodes register n");
  Run("actors register a --name counter --detached --max-restarts -1 --state pending_creation");
  Run("actors update a --state alive --node n");
  EXPECT_EQ(Json("actors get-by-name counter")["address"]["node_id"], "n");
  Run("actors checkpoints add a --file -", "state");
  EXPECT_EQ(Run("actors checkpoints get a"), "state");
  EXPECT_EQ(Json("actors checkpoints list a")[0]["data_size"], 5);
  Run("actors kill a --allow-restart");
  EXPECT_EQ(Watch("actors watch a")["state"], "RESTARTING");
  Run("actors kill a --message \x1b[2J");
  EXPECT_THAT(Run("actors get a"), HasSubstr("\"\\u001b[2J\""));
  EXPECT_THAT(Run("actors list --state dead"), HasSubstr("KILLED"));
}

TEST_F(GcsctlTest, Tasks) {
  Run("nodes register n");
  Run("tasks add t --payload work");
  const auto lease = [&] { return Json("tasks lease add t --node n --term 1h")["token"].dump(); };
  Run("tasks lease release t --token " + lease());
  const std::string token = lease();
  Run("tasks lease renew t --token " + token);
  EXPECT_EQ(Json("tasks lease get t")["node_id"], "n");
  EXPECT_EQ(Watch("tasks lease watch")["token"].dump(), token);
  Run("tasks update t --state finished --result 42 --token " + token);
  EXPECT_EQ(Json("tasks list --node n")[0]["result"], "42");
  Run("tasks reconstruct t 1");
  EXPECT_EQ(Watch("tasks watch --state pending")["attempt"], 1);
  EXPECT_EQ(Json("tasks get t")["payload"], "work");
  EXPECT_EQ(Json("tasks del t u")["deleted"], 1);
  Run("tasks events add t --state running --detail started");
  EXPECT_EQ(Json("tasks events list --task t")[0]["events"][0]["detail"], "started");
}

TEST_F(GcsctlTest, MessagesAndStatus) {
  const auto errors = Start("errors watch --count 1");
  const auto channel = Start("channels watch news --count 1");
  ASSERT_TRUE(WaitUntil([&] { return Json("status")["subscriber_count"] == 2; }));
  EXPECT_THAT(Run("status"), testing::AllOf(HasSubstr("LEADER"), HasSubstr("task_leases"),
                                            HasSubstr("channels/news")));
  Run("errors report oops --job j");
  Run("channels publish news hello");
  EXPECT_OK(errors->AwaitLine("oops"));
  EXPECT_OK(channel->AwaitLine("PUT  hello"));
}

TEST_F(GcsctlTest, BenchRemovesItsOwnKeysUnlessToldToKeepThem) {
  Run("kv put -n bench mine v");
  const json result = Json("bench get --count=3000 --in-flight=7 --value-size=0");
  EXPECT_EQ(result["count"], 3000);
  EXPECT_GT(result["operations_per_second"], 0);
  EXPECT_LE(result["latency_p50_us"], result["latency_p99_us"]);
  EXPECT_EQ(Json("kv list -n bench").size(), 1);
  Run("bench put --count=1500 --value-size=33 --keep");
  const json kept = Json("kv list -n bench");
  EXPECT_EQ(kept.size(), 1501);
  EXPECT_EQ(kept[0]["value_size"], 33);
  ExpectExit("bench put --count=0", 2, "use 1 to");
}

TEST_F(GcsctlTest, EachKindOfFailureHasItsExitCode) {
  Run("kv put k v");
  ExpectExit("kv frob", 2, "'frob'");
  ExpectExit("kv put k", 2, "give a value");
  ExpectExit("tasks list --state bored", 2, "not one of pending, running");
  ExpectExit("kv get absent", 3, "key 'absent'");
  ExpectExit("kv put k v --if-absent", 4, "exists already");
  live_.server().process().Kill();
  Process lost({"cli/gcsctl", "--timeout=50ms", "--server=" + live_.server().address(), "status"});
  EXPECT_EQ(lost.Wait(), 5);
  EXPECT_THAT(lost.err(), HasSubstr(live_.server().address()));
}

}  // namespace
}  // namespace gcs
