#include <google/protobuf/descriptor.pb.h>

#include "accessors/admin_accessor.h"
#include "accessors/key_value_accessor.h"
#include "gcs/v1/job.pb.h"
#include "grpc/health/v1/health.pb.h"
#include "grpc/reflection/v1/reflection.pb.h"
#include "net/grpc_bytes.h"
#include "tests/support/live_store.h"
#include "tests/support/plain_call.h"

namespace gcs {
namespace {

using google::protobuf::Message;

class PlainGrpcTest : public testing::Test {
 protected:
  template <typename Reply>
  absl::StatusOr<Reply> Unary(const std::string& path, const Message& request,
                              const Metadata& metadata = {}) {
    return PlainUnary<Reply>(live_.server().address(), path, request, metadata);
  }

  LiveStore live_{"disk"};
};

TEST_F(PlainGrpcTest, UnaryCallsReachTheSameRulesWithSmallAndLargeValues) {
  v1::GetKeyRequest get;
  get.set_key("k");
  EXPECT_FAILS(Unary<v1::GetKeyReply>("/gcs.v1.KeyValueService/Get", get), kNotFound, "key 'k'");
  for (const size_t size : {size_t{3}, 10 * kMiB}) {
    const std::string value(size, 'v');
    Must(Unary<v1::PutKeyReply>("/gcs.v1.KeyValueService/Put", MakePut("", "k", value, {})));
    EXPECT_TRUE(Must(Unary<v1::GetKeyReply>("/gcs.v1.KeyValueService/Get", get)).entry().value() ==
                value);
  }
}

TEST_F(PlainGrpcTest, AWatchStreamsItsChangesAndEndsWithItsCall) {
  const auto client = live_.Connect();
  Must(AWAIT(PutResult, client->Kv().AsyncPut("", "k", "old", done)));
  {
    PlainCall call(live_.server().address(), "/gcs.v1.KeyValueService/Watch");
    v1::WatchKeysRequest watch;
    watch.set_key("k");
    call.Write(ToBuffer(watch));
    v1::KeyValueChange change;
    ASSERT_TRUE(call.Read(change));
    EXPECT_EQ(change.record().value(), "old");
    ASSERT_TRUE(call.Read(change));
    EXPECT_EQ(change.info().type(), v1::CHANGE_TYPE_SYNCED);
    Must(AWAIT(bool, client->Kv().AsyncDelete("", "k", done)));
    ASSERT_TRUE(call.Read(change));
    EXPECT_EQ(change.info().type(), v1::CHANGE_TYPE_DELETE);
  }
  EXPECT_TRUE(WaitUntil([&] {
    return Must(AWAIT(v1::ServerStatus, client->Admin().AsyncGetStatus(done))).subscriber_count() ==
           0;
  }));
}

TEST_F(PlainGrpcTest, ACallThatNamesItselfIsRunOnceAlsoAcrossARestart) {
  const auto next = [&](const Metadata& metadata) {
    return Unary<v1::NextJobIdReply>("/gcs.v1.JobInfoService/NextId", v1::NextJobIdRequest(),
                                     metadata);
  };
  const Metadata named = {{"gcs-client-id", "me"}, {"gcs-sequence", "1"}};
  EXPECT_EQ(Must(next(named)).number(), 1);
  Must(live_.server().Start());
  EXPECT_EQ(Must(next(named)).number(), 1);
  EXPECT_EQ(Must(next({})).number(), 2);
  EXPECT_FAILS(next({{"gcs-client-id", "me"}}), kInvalidArgument, "gcs-sequence");
}

TEST_F(PlainGrpcTest, NonsenseGetsAStatus) {
  const std::string& address = live_.server().address();
  EXPECT_FAILS(PlainCall(address, "/no.Such/Method").Finish(), kUnimplemented, "/no.Such/Method");
  EXPECT_FAILS(PlainCall(address, "/gcs.v1.KeyValueService/Get").Finish(), kInvalidArgument,
               "no request");
  for (const char* path : {"/gcs.v1.KeyValueService/Get", "/gcs.v1.SessionService/Connect",
                           "/grpc.health.v1.Health/Check",
                           "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo"}) {
    PlainCall call(address, path);
    call.Write(ToBuffer("\xff\xff"));
    EXPECT_FAILS(call.Finish(), kInvalidArgument, "not a valid") << path;
  }
}

TEST_F(PlainGrpcTest, HealthKnowsTheServerAndItsServices) {
  using Response = grpc::health::v1::HealthCheckResponse;
  const auto check = [&](const char* service) {
    grpc::health::v1::HealthCheckRequest request;
    request.set_service(service);
    return Unary<Response>("/grpc.health.v1.Health/Check", request);
  };
  EXPECT_EQ(Must(check("")).status(), Response::SERVING);
  EXPECT_EQ(Must(check("gcs.v1.TaskInfoService")).status(), Response::SERVING);
  EXPECT_FAILS(check("other"), kNotFound);
}

TEST_F(PlainGrpcTest, ReflectionDescribesEveryServiceThatItLists) {
  PlainCall call(live_.server().address(),
                 "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo");
  grpc::reflection::v1::ServerReflectionRequest request;
  grpc::reflection::v1::ServerReflectionResponse listing;
  request.set_list_services("");
  call.Write(ToBuffer(request));
  ASSERT_TRUE(call.Read(listing));
  EXPECT_EQ(listing.list_services_response().service_size(), 16);
  for (const auto& service : listing.list_services_response().service()) {
    request.set_file_containing_symbol(service.name());
    call.Write(ToBuffer(request));
    grpc::reflection::v1::ServerReflectionResponse response;
    ASSERT_TRUE(call.Read(response));
    google::protobuf::FileDescriptorProto file;
    ASSERT_TRUE(
        file.ParseFromString(response.file_descriptor_response().file_descriptor_proto().at(0)));
    EXPECT_THAT(service.name(), testing::StartsWith(file.package()));
  }
  EXPECT_OK(call.Finish());
}

}  // namespace
}  // namespace gcs
