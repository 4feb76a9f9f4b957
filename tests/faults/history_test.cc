#include "tests/faults/history.h"

#include <sstream>

#include "tests/support/matchers.h"

namespace gcs {
namespace {

using Operation = History::Operation;
using enum Operation::Kind;
using enum Operation::Outcome;
using enum History::Notification::Kind;

Operation Write(const char* value, uint64_t called, uint64_t returned, uint64_t revision = 0) {
  return {"c", kWrite, "k", value, {}, returned ? kDone : kUnknown, called, returned, revision};
}

Operation Read(const char* value, uint64_t called, uint64_t returned) {
  return {"c", kRead, "k", value, {}, kDone, called, returned};
}

absl::Status Check(std::vector<Operation> operations) {
  return CheckLinearizable({std::move(operations), {}});
}

TEST(HistoryTest, OperationsThatOverlapMayTakeEffectInEitherOrder) {
  EXPECT_OK(Check({Write("a", 1, 4), Write("b", 2, 3), Read("a", 5, 6)}));
  EXPECT_OK(Check({Write("a", 1, 4), Write("b", 2, 3), Read("b", 5, 6)}));
  EXPECT_FAILS(Check({Write("a", 1, 4), Write("b", 2, 3), Read("b", 5, 6), Read("a", 7, 8)}),
               kDataLoss, R"("called":7)");
}

TEST(HistoryTest, AStaleReadIsFound) {
  EXPECT_FAILS(Check({Write("a", 1, 2), Write("b", 3, 4), Read("a", 5, 6)}), kDataLoss);
}

TEST(HistoryTest, AWriteWithoutAnOutcomeHappensLaterOrNeverButOnlyOnce) {
  EXPECT_OK(Check({Write("a", 1, 0), Write("b", 2, 3), Read("b", 4, 5), Read("a", 6, 7)}));
  EXPECT_FAILS(Check({Write("a", 1, 0), Read("a", 2, 3), Write("b", 4, 5), Read("a", 6, 7)}),
               kDataLoss);
}

TEST(HistoryTest, ASwapIsRefusedExactlyIfTheValueDiffers) {
  EXPECT_OK(Check({Write("a", 1, 2), {"c", kSwap, "k", "b", "a", kDone, 3, 4}}));
  EXPECT_FAILS(Check({Write("a", 1, 2), {"c", kSwap, "k", "b", "a", kRefused, 3, 4}}), kDataLoss);
  EXPECT_FAILS(Check({Write("a", 1, 2), {"c", kSwap, "k", "b", {}, kDone, 3, 4}}), kDataLoss);
}

TEST(HistoryTest, ASubscriberMaySkipAWriteOnlyWithAGap) {
  const auto check = [](std::vector<History::Notification> told) {
    told.insert(told.begin(), {"s", kSynced});
    return CheckSubscriptions({{Write("a", 1, 2, 7), Write("b", 3, 4, 9)}, told});
  };
  const History::Notification a{"s", kChange, "k", "a", 7};
  const History::Notification b{"s", kChange, "k", "b", 9};
  const History::Notification synced{.client = "s", .kind = kSynced, .revision = 9};
  EXPECT_OK(check({a, b}));
  EXPECT_OK(check({{"s", kGap}, {"s", kRestated, "k", "b"}, synced}));
  EXPECT_FAILS(check({{"s", kGap}, {"s", kRestated, "k", "a"}, synced}), kDataLoss, "snapshot");
  EXPECT_FAILS(check({b}), kDataLoss, "in place of");
  EXPECT_FAILS(check({a, a, b}), kDataLoss, "in place of");
  EXPECT_FAILS(check({a}), kDataLoss, "never heard");
}

TEST(HistoryTest, IsWrittenAsJsonLines) {
  std::ostringstream out;
  History{{{"c", kSwap, "k", "b", {}, kDone, 3, 4, 9}}, {{"s", kChange, "k", "b", 9, 5}}}
      .WriteJsonLines(out);
  EXPECT_EQ(out.str(),
            R"({"type":"swap","client":"c","key":"k","value":"b","expected":null,"outcome":"done",)"
            R"("called":3,"returned":4,"revision":9})"
            "\n"
            R"({"type":"change","client":"s","key":"k","value":"b","time":5,"revision":9})"
            "\n");
}

}  // namespace
}  // namespace gcs
