#include "accessors/key_value_accessor.h"
#include "accessors/node_info_accessor.h"
#include "grpc/health/v1/health.pb.h"
#include "tests/support/certificates.h"
#include "tests/support/live_store.h"
#include "tests/support/plain_call.h"

namespace gcs {
namespace {

constexpr char kGet[] = "/gcs.v1.KeyValueService/Get";

class AccessTest : public testing::Test {
 protected:
  std::string TokenFlag(const std::string& flag, const std::string& token) {
    Must(WriteFileSynced(directory_.Path(flag), token + "\n"));
    return "--" + flag + "=" + directory_.Path(flag);
  }

  static std::vector<std::string> MutualTlsFlags(const TlsFiles& files) {
    return {"--tls-cert=" + files.certificate, "--tls-key=" + files.key,
            "--tls-client-ca=" + files.ca};
  }

  // A refused handshake is tried again until the time is up, so that is short where one is
  // expected.
  static absl::Status TryPut(ClientOptions options, bool expects_refusal = false) {
    options.connect_timeout = expects_refusal ? absl::Milliseconds(500) : absl::Minutes(2);
    const auto client = GcsClient::Connect(options);
    if (!client.ok()) return client.status();
    return AWAIT(PutResult, (*client)->Kv().AsyncPut("", "k", "v", done)).status();
  }

  const TempDir directory_;
};

TEST_F(AccessTest, OneTokenAllowsEverythingAndTheOtherOnlyLooking) {
  LiveStore live("memory", {TokenFlag("token-file", "full-secret"),
                            TokenFlag("read-token-file", "read-secret")});
  const std::string& address = live.server().address();
  EXPECT_FAILS(TryPut({.address = address}), kUnauthenticated);
  EXPECT_FAILS(TryPut({.address = address, .token = "full-secre"}), kUnauthenticated);
  EXPECT_OK(TryPut({.address = address, .token = "full-secret"}));
  EXPECT_FAILS(TryPut({.address = address, .token = "read-secret"}), kPermissionDenied, "Put");

  const auto reader = Must(GcsClient::Connect({.address = address, .token = "read-secret"}));
  EXPECT_OK(AWAIT(v1::KeyValue, reader->Kv().AsyncGet("", "k", done)));
  EXPECT_OK(AWAIT(void, reader->Kv().AsyncSubscribe("", "k", [](auto&) {}, done).Detach()));
  EXPECT_FAILS(AWAIT(void, reader->Nodes().AsyncHeartbeat("n", done)), kPermissionDenied);
  const Metadata read_token = {{"authorization", "Bearer read-secret"}};
  for (const char* path : {"/gcs.v1.KeyValueService/Put", "/gcs.v1.NodeCommandService/Watch",
                           "/ray.rpc.InternalKVGcsService/InternalKVPut"}) {
    EXPECT_FAILS(PlainUnary<v1::PutKeyReply>(address, path, v1::PutKeyRequest(), read_token),
                 kPermissionDenied)
        << path;
  }
  EXPECT_THAT(live.server().process().err(), testing::Not(HasSubstr("secret")));
}

TEST_F(AccessTest, TlsWithoutAClientAuthorityAsksForNoCertificate) {
  Authority authority;
  const TlsFiles files = authority.Issue();
  LiveStore live("memory", {"--tls-cert=" + files.certificate, "--tls-key=" + files.key});
  EXPECT_OK(TryPut({.address = live.server().address(), .tls = {files.ca}}));
}

TEST_F(AccessTest, MutualTlsTakesOnlyCertificatesOfItsAuthority) {
  Authority authority;
  Authority other;
  LiveStore live("memory", MutualTlsFlags(authority.Issue()));
  const std::string& address = live.server().address();
  const TlsFiles ours = authority.Issue();
  const TlsFiles foreign = other.Issue();
  EXPECT_OK(TryPut({.address = address, .tls = ours}));
  for (const TlsFiles& tls :
       {TlsFiles(), TlsFiles{ours.ca}, TlsFiles{ours.ca, foreign.certificate, foreign.key},
        TlsFiles{foreign.ca, ours.certificate, ours.key}}) {
    EXPECT_FAILS(TryPut({.address = address, .tls = tls}, true), kUnavailable);
  }
  EXPECT_FAILS(TryPut({.address = address, .tls = {ours.ca, ours.certificate, foreign.key}}),
               kInvalidArgument, "is not the key of");
}

TEST_F(AccessTest, ServerAndClientTakeUpNewCertificatesWithoutARestart) {
  Authority before;
  Authority after;
  const TlsFiles files = before.Issue();
  LiveStore live("disk", MutualTlsFlags(files));
  const std::string& address = live.server().address();
  const auto client =
      Must(GcsClient::Connect({.address = address, .tls = files, .timeout = absl::Minutes(2)}));
  const TlsFiles next = after.Issue();
  const TlsFiles old = before.Issue();
  Must(WriteFileSynced(files.certificate, Must(ReadFile(next.certificate))));
  EXPECT_OK(TryPut({.address = address, .tls = old})) << "while the key is still the old one";
  for (const auto part : {&TlsFiles::ca, &TlsFiles::certificate, &TlsFiles::key}) {
    Must(WriteFileSynced(files.*part, Must(ReadFile(next.*part))));
  }
  EXPECT_OK(TryPut({.address = address, .tls = next}));
  Must(live.server().Start());
  EXPECT_OK(AWAIT(v1::KeyValue, client->Kv().AsyncGet("", "k", done)));
}

TEST_F(AccessTest, AStandbyForwardsOverTlsWithItsCallersToken) {
  Authority authority;
  RedisProcess redis;
  Must(redis.Start());
  std::vector<std::string> flags = MutualTlsFlags(authority.Issue());
  flags.insert(flags.end(), {"--store=" + redis.url(), TokenFlag("token-file", "full"),
                             TokenFlag("read-token-file", "read")});
  ServerProcess leader(kGcsd, flags);
  ServerProcess standby(kGcsd, flags);
  Must(leader.Start());
  Must(standby.StandBy());
  const auto credentials = Must(ClientCredentials::Load(authority.Issue())).Current();
  const auto put_with = [&](const std::string& token) {
    PlainCall call(standby.address(), "/gcs.v1.KeyValueService/Put",
                   {{"authorization", "Bearer " + token}}, credentials);
    v1::PutKeyRequest put;
    put.set_key("k");
    call.Write(ToBuffer(put));
    v1::PutKeyReply reply;
    call.Read(reply);
    return call.Finish();
  };
  EXPECT_OK(put_with("full"));
  EXPECT_FAILS(put_with("read"), kPermissionDenied);
  EXPECT_FAILS(put_with("neither"), kUnauthenticated);
}

TEST_F(AccessTest, PastTheLimitOnCallsOnlyHeartbeatsAndHealthChecksAreTaken) {
  LiveStore live("memory", {"--max-calls=1"});
  const std::string& address = live.server().address();
  v1::WatchKeysRequest request;
  request.set_prefix(true);
  std::optional<PlainCall> watch(std::in_place, address, "/gcs.v1.KeyValueService/Watch");
  watch->Write(ToBuffer(request));
  v1::AnyChange change;
  ASSERT_TRUE(watch->Read(change));
  v1::GetKeyRequest get;
  get.set_key("k");
  EXPECT_FAILS(PlainUnary<v1::GetKeyReply>(address, kGet, get), kResourceExhausted, "--max-calls");
  v1::HeartbeatRequest heartbeat;
  heartbeat.set_node_id("n");
  EXPECT_FAILS(
      PlainUnary<v1::HeartbeatReply>(address, "/gcs.v1.NodeInfoService/Heartbeat", heartbeat),
      kNotFound);
  EXPECT_OK(PlainUnary<grpc::health::v1::HealthCheckResponse>(
      address, "/grpc.health.v1.Health/Check", grpc::health::v1::HealthCheckRequest()));
  watch.reset();
  EXPECT_TRUE(WaitUntil(
      [&] { return absl::IsNotFound(PlainUnary<v1::GetKeyReply>(address, kGet, get).status()); }));
}

}  // namespace
}  // namespace gcs
