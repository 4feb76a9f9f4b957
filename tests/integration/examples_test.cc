#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "accessors/key_value_accessor.h"
#include "base/files.h"
#include "storage/batch.h"
#include "tests/support/live_store.h"

namespace gcs {
namespace {

TEST(ExamplesTest, TheDemoSucceeds) {
  Process demo({"examples/demo", kGcsd, "examples/task_node"});
  EXPECT_EQ(demo.Wait(), 0) << demo.out() << demo.err();
  EXPECT_THAT(demo.out(), HasSubstr("all 60 tasks have exactly one accepted result"));
}

TEST(ExamplesTest, TheReadmeShowsHelloAndHelloWorks) {
  const std::string source = Must(ReadFile("examples/hello.cc"));
  EXPECT_THAT(Must(ReadFile("README.md")), HasSubstr(source.substr(source.find("int main"))));
  LiveStore live;
  Process hello({"examples/hello", live.server().address()});
  EXPECT_EQ(hello.Wait(), 0);
  EXPECT_EQ(hello.out(), "hello\n");
}

TEST(ExamplesTest, AnActorInAGroupOutlivesItsNodeAndTheServer) {
  LiveStore live("disk", {"--node-timeout=2s"});
  const auto run = [&](const std::string& arguments) {
    std::vector<std::string> command = absl::StrSplit(arguments, ' ');
    command.insert(command.begin(), {"cli/gcsctl", "--server=" + live.server().address()});
    Process gcsctl(command);
    EXPECT_EQ(gcsctl.Wait(), 0) << gcsctl.err();
    return gcsctl.out();
  };
  Process first({"examples/actor_node", live.server().address(), "first"});
  run("groups create solo --detached --strategy strict_spread --bundle CPU=1");
  run("actors create counter --detached --max-restarts -1 --group solo --resource CPU=1");
  Must(first.AwaitLine("first runs counter after 0 restarts"));

  Process second({"examples/actor_node", live.server().address(), "second"});
  Must(second.AwaitLine("second is ready"));
  first.Kill();
  Must(live.server().Start());
  Must(second.AwaitLine("second holds 1 of the bundles of solo"));
  Must(second.AwaitLine("second runs counter after 1 restarts"));

  run("groups remove solo");
  Must(second.AwaitLine("second has stopped counter"));
  EXPECT_THAT(run("actors list"), HasSubstr("GROUP_REMOVED"));
  EXPECT_THAT(run("groups list"), HasSubstr("REMOVED"));
}

TEST(ExamplesTest, AFrozenLeaderIsReplacedAndLaterLeadsAgain) {
  LiveStore live;
  const auto token_of = [](Process& candidate) {
    Revision token = 0;
    EXPECT_TRUE(absl::SimpleAtoi(Must(candidate.AwaitLine("leads with token ")), &token));
    return token;
  };
  Process first({"examples/leader_election", live.server().address(), "first"});
  const Revision first_token = token_of(first);
  first.Freeze();
  Process second({"examples/leader_election", live.server().address(), "second"});
  EXPECT_GT(token_of(second), first_token);
  first.Signal(SIGCONT);
  EXPECT_OK(first.AwaitLine("first was deposed: "));
  second.Kill();
  EXPECT_TRUE(
      WaitUntil([&] { return first.out().rfind("leads with") > first.out().find("deposed"); }));
}

}  // namespace
}  // namespace gcs
