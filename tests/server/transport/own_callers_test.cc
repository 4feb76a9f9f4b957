#include "server/transport/own_callers.h"

#include "tests/support/matchers.h"

namespace gcs::rpc {
namespace {

TEST(OwnCallersTest, TheyAreOnThisMachineAndHaveDialledThisServer) {
  const OwnCallers own = Must(OwnCallers::Of({"head.example", 6379}));
  EXPECT_TRUE(own.Include("head.example:6379", "ipv4:127.0.0.1:5000"));
  EXPECT_TRUE(own.Include("localhost:6379", "ipv6:%5B::1%5D:5000"));
  EXPECT_FALSE(own.Include("head.example:6379", "ipv4:192.0.2.1:5000"));
  EXPECT_FALSE(own.Include("balancer.example:6379", "ipv4:127.0.0.1:5000"));
  EXPECT_FALSE(own.Include("head.example:7000", "ipv4:127.0.0.1:5000"));
}

}  // namespace
}  // namespace gcs::rpc
