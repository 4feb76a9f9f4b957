#include "storage/replication/vigil.h"

#include "tests/support/matchers.h"

namespace gcs::storage {
namespace {

// How long a server watches an empty store on a Redis that has long been up, before it takes it.
absl::Duration WaitOnEmptyStore(const Timing& timing) {
  Vigil vigil(timing);
  absl::Duration now;
  for (vigil.Observe({}, now); !vigil.MayTake({}, Trail()); vigil.Observe({}, now)) {
    now += absl::Milliseconds(100);
  }
  return now;
}

TEST(VigilTest, AServerThatWouldRestoreLeavesAnEmptyStoreToItsLeaderForTheGrace) {
  EXPECT_EQ(WaitOnEmptyStore({}), absl::ZeroDuration());
  EXPECT_EQ(WaitOnEmptyStore({.doubts_empty_store = true}), Timing().grace + Timing().lease);
}

}  // namespace
}  // namespace gcs::storage
