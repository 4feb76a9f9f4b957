#include "base/async/sliced_task.h"

#include <latch>

#include "base/async/loop_monitor.h"
#include "base/async/worker_pool.h"
#include "base/log.h"
#include "testing/manual_loop.h"
#include "tests/support/matchers.h"

namespace gcs {
namespace {

// So many steps, each of which takes so long.
SlicedWork Steps(ManualLoop& loop, int& left, absl::Duration each) {
  return [&loop, &left, each](TimeSlice& slice) {
    for (; left > 0 && slice.TakeStep(); --left) loop.Freeze(each);
    return left == 0;
  };
}

TEST(SlicedTaskTest, ATurnHasOneSliceAndAtLeastOneStep) {
  for (const auto& [each, in_a_turn] : {std::pair(absl::Microseconds(100), 10),
                                        {absl::Seconds(1), 1},
                                        {absl::ZeroDuration(), TimeSlice::kMostSteps}}) {
    ManualLoop loop;
    int left = 1000;
    SlicedTask task(loop, "", Steps(loop, left, each));
    task.Wake();
    loop.Step();
    EXPECT_EQ(left, 1000 - in_a_turn);
    loop.RunUntilIdle();
    EXPECT_EQ(left, 0);
  }
}

TEST(SlicedTaskTest, ItKeepsToItsShare) {
  ManualLoop loop;
  int left = 1000;
  SlicedTask task(loop, "", Steps(loop, left, absl::Milliseconds(1)), 0.1);
  task.Wake();
  loop.Advance(absl::Seconds(1));
  EXPECT_NEAR(1000 - left, 100, 4);
}

TEST(SlicedTaskTest, ManyTimersThatAreDueTogetherShareASlice) {
  ManualLoop loop;
  int fired = 0;
  std::deque<Timer> timers;
  for (int i = 0; i < 100; ++i) {
    const auto fire = [&] {
      ++fired;
      loop.Freeze(absl::Microseconds(100));
    };
    timers.emplace_back(loop, fire).FireSoon();
  }
  loop.Step();
  EXPECT_EQ(fired, 10);
  loop.RunUntilIdle();
  EXPECT_EQ(fired, 100);
}

TEST(LoopMonitorTest, ALongStretchIsCountedAndItsTaskIsNamed) {
  static absl::Duration now;
  static std::vector<std::string> lines;
  SetLogSink([](Severity /*severity*/, absl::string_view line) { lines.emplace_back(line); });
  const LoopMonitor monitor([] { return now; });
  for (const int milliseconds : {3, 200}) {
    now += absl::Seconds(1);  // Asleep.
    LoopMonitor::AfterPoll();
    for (const auto& [name, length] : {std::pair("sorting", milliseconds), {"counting", 1}}) {
      const LoopMonitor::Task task(name);
      now += absl::Milliseconds(length);
    }
    LoopMonitor::BeforePoll();
  }
  EXPECT_EQ(LoopMonitor::Lag().sum, 205'000);
  EXPECT_THAT(lines,
              ElementsAre("no call was answered for 201 ms, of which 200 ms went to sorting"));
}

TEST(WorkerPoolTest, WorkPassesAPieceThatIsStillRunning) {
  std::latch second(1);
  bool first_has_ended = false;
  {
    WorkerPool pool(2, [] {});
    pool.Post([&] {
      second.wait();
      first_has_ended = true;
    });
    pool.Post([&] { second.count_down(); });
  }
  EXPECT_TRUE(first_has_ended);
}

}  // namespace
}  // namespace gcs
