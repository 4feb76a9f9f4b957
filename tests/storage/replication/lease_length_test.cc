#include "storage/replication/lease_length.h"

#include "tests/support/matchers.h"

namespace gcs::storage {
namespace {

using absl::Milliseconds;

TEST(LeaseLengthTest, ItFollowsAStoreThatStaysSlowAndIgnoresOneSlowCall) {
  LeaseLength lease({.lease = Milliseconds(600), .grace = Milliseconds(4000)});
  for (const int took : {1, 1900, 1, 150, 150}) lease.Note(Milliseconds(took));
  EXPECT_EQ(lease.wanted(), Milliseconds(600));
  for (const int took : {500, 510, 490, 700, 300}) lease.Note(Milliseconds(took));
  EXPECT_EQ(lease.wanted(), Milliseconds(3000));
  for (const int took : {1900, 1900}) lease.Note(Milliseconds(took));
  EXPECT_EQ(lease.wanted(), Milliseconds(4000));
  for (int i = 0; i < 10; ++i) lease.Note(Milliseconds(1));
  EXPECT_EQ(lease.wanted(), Milliseconds(600));
}

}  // namespace
}  // namespace gcs::storage
