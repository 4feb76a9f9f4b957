#include "storage/replication/takeover_timer.h"

#include "tests/support/matchers.h"

namespace gcs::storage {
namespace {

// How long a server watches an empty store on a Redis that has long been up, before it takes it.
absl::Duration WaitOnEmptyStore(const Timing& timing) {
  TakeoverTimer timer(timing);
  absl::Duration now;
  for (timer.Observe({}, now); !timer.MayTake({}, WriteLineage()); timer.Observe({}, now)) {
    now += absl::Milliseconds(100);
  }
  return now;
}

TEST(TakeoverTimerTest, AServerThatWouldRestoreLeavesAnEmptyStoreToItsLeaderForTheGrace) {
  EXPECT_EQ(WaitOnEmptyStore({}), absl::ZeroDuration());
  EXPECT_EQ(WaitOnEmptyStore({.doubts_empty_store = true}), Timing().grace + Timing().lease);
}

TEST(TakeoverTimerTest, AStandbyTakesOverAlthoughEachOfItsLooksTakesLongerThanTheLease) {
  TakeoverTimer timer({});
  const Head silent{.claim = {{1, "leader"}, "leader:1", Timing().lease}};
  for (int look = 0; look < 4; ++look) timer.Observe(silent, absl::Seconds(look));
  EXPECT_TRUE(timer.MayTake(silent, WriteLineage()));
}

}  // namespace
}  // namespace gcs::storage
