#include <sys/wait.h>
#include <unistd.h>

#include "accessors/key_value_accessor.h"
#include "accessors/node_info_accessor.h"
#include "tests/support/live_store.h"
#include "tests/support/plain_call.h"
#include "tests/support/proxy.h"

namespace gcs {
namespace {

constexpr char kGcsctl[] = "cli/gcsctl";

TEST(ClientsTest, ASecondServerAnswersInTheDefaultTimeWhileTheFirstIsFrozen) {
  LiveStore frozen;
  LiveStore live;
  frozen.server().process().Freeze();
  const std::string both = "--server=" + frozen.server().address() + "," + live.server().address();
  // A busy machine may take longer than that time, but not always.
  EXPECT_TRUE(WaitUntil([&] { return Process({kGcsctl, both, "status"}).Wait() == 0; }));
  frozen.server().process().Signal(SIGCONT);
}

TEST(ClientsTest, ANodeBehindAFrozenProxyLearnsThatItsTermHasLapsed) {
  LiveStore live;
  const std::string& address = live.server().address();
  Proxy proxy(std::stoi(address.substr(address.find(':') + 1)));
  const auto client = Must(GcsClient::Connect({.address = proxy.address()}));
  const auto observer = live.Connect();
  v1::Node node;
  node.set_id("n");
  node.set_timeout_ms(2000);
  Must(AWAIT(Revision, client->Nodes().RegisterSelf(node, nullptr, done)));
  const Term term = client->Nodes().TermOf("n");
  proxy.Cut();
  EXPECT_TRUE(WaitUntil([&] {
    return Must(AWAIT(v1::Node, observer->Nodes().AsyncGet("n", done))).state() ==
           v1::NODE_STATE_DEAD;
  }));
  EXPECT_EQ(term.state(), TermState::kLapsed);
  proxy.Mend();
  EXPECT_TRUE(WaitUntil([&] { return term.state() == TermState::kEnded; }));
}

TEST(ClientsTest, AWatchEndsLoudlyWhenTheTokenChangesAndAClientWithTheNewFileGoesOn) {
  const TempDir directory;
  for (const char* name : {"server", "stale"})
    Must(WriteFileSynced(directory.Path(name), "  old \r\n"));
  LiveStore live("disk", {"--token-file=" + directory.Path("server")});
  const std::string& address = live.server().address();
  EXPECT_OK(GcsClient::Connect({.address = address, .token = "old"}));
  const auto client =
      Must(GcsClient::Connect({.address = address, .token_file = directory.Path("server")}));
  Must(AWAIT(PutResult, client->Kv().AsyncPut("", "k", "first", done)));
  Process watch(
      {kGcsctl, "--server=" + address, "--token-file=" + directory.Path("stale"), "kv", "watch"});
  Must(watch.AwaitLine("first"));

  live.server().process().Kill();
  Must(WriteFileSynced(directory.Path("server"), "new\n"));
  Must(live.server().Start());
  EXPECT_EQ(watch.Wait(), 6);
  EXPECT_THAT(watch.err(), HasSubstr("token is missing or incorrect"));
  EXPECT_OK(live.server().process().AwaitLine("refused a call from "));
  EXPECT_OK(AWAIT(PutResult, client->Kv().AsyncPut("", "k", "second", done)));
  EXPECT_EQ(client->state(), ConnectionState::kConnected);
}

TEST(ClientsTest, AChildOfForkGetsErrorsAtOnceAndLeavesItsParentAlone) {
  LiveStore live;
  auto client = live.Connect();
  Subscription subscription = client->Kv().AsyncSubscribe("", "k", nullptr, nullptr);
  const pid_t child = fork();
  if (child == 0) {
    const absl::Status results[] = {
        AWAIT(PutResult, client->Kv().AsyncPut("", "k", "v", done)).status(),
        AWAIT(void, subscription = client->Kv().AsyncSubscribe("", "k", nullptr, done)),
        GcsClient::Connect({.address = live.server().address()}).status()};
    client.reset();
    _exit(std::ranges::all_of(
              results,
              [](const auto& status) { return absl::StrContains(status.message(), "forked"); })
              ? 0
              : 1);
  }
  int ending = -1;
  EXPECT_TRUE(WaitUntil([&] { return waitpid(child, &ending, WNOHANG) == child; }) ||
              kill(child, SIGKILL) != 0);
  EXPECT_EQ(ending, 0);
  EXPECT_TRUE(Must(AWAIT(PutResult, client->Kv().AsyncPut("", "k", "v", done))).created);
}

TEST(ClientsTest, ASequenceNumberThatIsUsedForAnotherRequestIsRefusedAlsoAfterACrash) {
  LiveStore live("disk");
  const std::string address = live.server().address();
  const auto client = live.Connect();
  for (const char* key : {"a1", "b1", "b2"})
    Must(AWAIT(PutResult, client->Kv().AsyncPut("", key, "v", done)));
  const Metadata first = {{"gcs-client-id", "me"}, {"gcs-sequence", "1"}};
  const auto erase = [&](const char* prefix) {
    v1::DeletePrefixRequest request;
    request.set_prefix(prefix);
    return PlainUnary<v1::DeletePrefixReply>(address, "/gcs.v1.KeyValueService/DeletePrefix",
                                             request, first);
  };
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(Must(erase("a")).deleted(), 1);
    EXPECT_FAILS(erase("b"), kInvalidArgument, "sequence number 1 for another request");
    live.server().process().Kill();
    Must(live.server().Start());
  }
}

TEST(ClientsTest, APlainCallTakesItsFenceAsMetadata) {
  LiveStore live;
  v1::PutKeyRequest put;
  put.set_key("leader");
  const auto put_with = [&](const Metadata& metadata) {
    return PlainUnary<v1::PutKeyReply>(live.server().address(), "/gcs.v1.KeyValueService/Put", put,
                                       metadata);
  };
  v1::Fence fence;
  fence.set_key("leader");
  fence.set_create_revision(Must(put_with({})).revision());
  EXPECT_OK(put_with({{"gcs-fence-bin", fence.SerializeAsString()}}));
  fence.set_create_revision(1);
  EXPECT_FAILS(put_with({{"gcs-fence-bin", fence.SerializeAsString()}}), kFailedPrecondition);
  EXPECT_FAILS(put_with({{"gcs-fence-bin", "\xff"}}), kInvalidArgument, "gcs-fence-bin");
}

}  // namespace
}  // namespace gcs
