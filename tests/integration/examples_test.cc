#include "absl/strings/numbers.h"
#include "accessors/key_value_accessor.h"
#include "base/files.h"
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

TEST(ExamplesTest, AFrozenLeaderIsReplacedAndThenFencedOff) {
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
  EXPECT_THAT(Must(first.AwaitLine("first was deposed: ")), HasSubstr("ABORTED: key 'leader'"));
}

}  // namespace
}  // namespace gcs
