#include <optional>

#include "testing/manual_loop.h"
#include "tests/support/matchers.h"

namespace gcs {
namespace {

TEST(TimerTest, FiresOnceAtTheEarliestTimeAskedFor) {
  ManualLoop loop;
  std::vector<absl::Duration> fired;
  Timer timer(loop, [&] { fired.push_back(loop.Monotonic()); });
  timer.FireWithin(absl::Seconds(5));
  timer.FireWithin(absl::Seconds(2));
  timer.FireWithin(absl::Seconds(3));
  loop.Advance(absl::Seconds(10));
  EXPECT_THAT(fired, ElementsAre(absl::Seconds(2)));
}

TEST(TimerTest, OneThatRestartsItselfLetsOtherWorkIn) {
  ManualLoop loop;
  int fired = 0;
  Timer timer(loop, [&] {
    ++fired;
    timer.FireSoon();
  });
  timer.FireSoon();
  loop.Step();
  EXPECT_EQ(fired, 1);
}

TEST(TimerTest, MayBeDestroyedByItsOwnFunction) {
  ManualLoop loop;
  std::optional<Timer> timer;
  std::string seen;
  timer.emplace(loop, [&, captured = std::string(100, 'x')] {
    timer.reset();
    seen = captured;
  });
  timer->FireSoon();
  loop.RunUntilIdle();
  EXPECT_EQ(seen, std::string(100, 'x'));
}

}  // namespace
}  // namespace gcs
