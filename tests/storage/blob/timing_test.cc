#include "base/status.h"
#include "storage/blob/http/refreshing.h"
#include "storage/blob/http/retry.h"
#include "tests/support/matchers.h"

namespace gcs::blob {
namespace {

struct Token {
  int number;
  absl::Time expiry;
};

class TimingTest : public testing::Test {
 protected:
  int TokenAfter(absl::Duration wait) {
    now_ += wait;
    return Must(tokens_.Get()).number;
  }

  absl::Time now_ = absl::UnixEpoch();
  Options options_{.now = [this] { return now_; }, .sleep = [this](auto time) { now_ += time; }};
  absl::Duration life_ = absl::Hours(1);
  absl::Status outage_;
  int issued_ = 0;
  Refreshing<Token> tokens_{options_, [this]() -> absl::StatusOr<Token> {
                              GCS_RETURN_IF_ERROR(outage_);
                              return Token{++issued_, now_ + life_};
                            }};
};

TEST_F(TimingTest, CredentialsAreRefreshedFiveMinutesEarlyOrHalfwayThroughAShortLife) {
  EXPECT_EQ(TokenAfter({}), 1);
  EXPECT_EQ(TokenAfter(absl::Minutes(55) - absl::Seconds(1)), 1);
  life_ = absl::Minutes(2);
  EXPECT_EQ(TokenAfter(absl::Seconds(1)), 2);
  EXPECT_EQ(TokenAfter(absl::Seconds(59)), 2);
  EXPECT_EQ(TokenAfter(absl::Seconds(1)), 3);
}

TEST_F(TimingTest, AFailedRefreshMattersOnlyOnceTheOldOnesHaveExpired) {
  TokenAfter({});
  outage_ = Unavailable("down");
  EXPECT_EQ(TokenAfter(absl::Hours(1) - absl::Seconds(1)), 1);
  now_ += absl::Seconds(1);
  EXPECT_FAILS(tokens_.Get(), kUnavailable, "down");
}

TEST_F(TimingTest, PausesDoubleUpToALimitAndDiffer) {
  options_.attempts = 30;
  Backoff backoff(options_);
  EXPECT_FALSE(backoff.Again(NotFound("it will not pass")));
  std::vector<absl::Duration> pauses;
  for (absl::Time start = now_; backoff.Again(Unavailable("")); start = now_) {
    pauses.push_back(now_ - start);
  }
  ASSERT_EQ(pauses.size(), 29);
  absl::Duration most = absl::Milliseconds(100);
  for (const absl::Duration pause : pauses) {
    EXPECT_TRUE(pause >= most / 2 && pause <= most) << pause;
    most = std::min(2 * most, absl::Seconds(10));
  }
  EXPECT_LT(std::ranges::count(pauses, pauses.back()), 10);
}

}  // namespace
}  // namespace gcs::blob
