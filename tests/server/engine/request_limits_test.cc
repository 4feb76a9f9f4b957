#include "server/engine/request_limits.h"

#include "gcs/v1/kv.pb.h"
#include "gcs/v1/task.pb.h"
#include "tests/support/matchers.h"

namespace gcs::control {
namespace {

std::string Repeated(std::string bytes, size_t size) {
  while (bytes.size() < size) bytes += bytes;
  return bytes;
}

TEST(RequestLimitsTest, ACountAppliesBeforeAnythingIsParsed) {
  v1::TransactRequest request;
  request.add_operations();
  const std::string one = request.SerializeAsString();
  const RequestLimits limits{.counts = {{v1::TransactRequest::kOperationsFieldNumber, 4}}};
  EXPECT_OK(ParseRequest(Repeated(one, 4 * one.size()), limits, request));
  request.Clear();
  EXPECT_FAILS(ParseRequest(Repeated(one, 8 * one.size()), limits, request), kInvalidArgument,
               "up to 4 operations, not 8");
  EXPECT_FAILS(ParseRequest(Repeated(one, 16 * kMiB), limits, request), kInvalidArgument,
               "up to 4 operations");
  EXPECT_EQ(request.operations_size(), 0);
}

TEST(RequestLimitsTest, NestedAndUnknownPartsCountTowardsTheExpansion) {
  v1::AddTaskEventsRequest request;
  request.add_attempts()->add_spans();
  const std::string nested = request.SerializeAsString();
  request.Clear();
  for (const std::string& part : {nested, std::string("\x78\x01"), std::string("\x7b\x7c")}) {
    EXPECT_FAILS(ParseRequest(Repeated(part, 16 * kMiB), {}, request), kInvalidArgument,
                 "so many parts");
    EXPECT_EQ(request.ByteSizeLong(), 0);
  }
}

TEST(RequestLimitsTest, SizeAloneIsNoExpansion) {
  v1::PutKeyRequest request;
  request.set_value(std::string(20 * kMiB, '\x0a'));
  const std::string encoded = request.SerializeAsString();
  EXPECT_OK(ParseRequest(encoded, {kMaxRequestBytes}, request));
  EXPECT_FAILS(ParseRequest(encoded, {}, request), kInvalidArgument, "the limit is 17825792");
  EXPECT_FAILS(ParseRequest(encoded.substr(0, 2 * kMiB), {}, request), kInvalidArgument,
               "not a valid");
}

}  // namespace
}  // namespace gcs::control
