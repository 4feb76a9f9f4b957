#include "server/kubernetes/tokens.h"

#include "base/status.h"
#include "tests/support/matchers.h"

namespace gcs::kubernetes {
namespace {

using enum Tokens::Memory;

constexpr char kHeader[] = "Bearer token";

class TokensTest : public testing::Test {
 protected:
  absl::Status verdict_;
  absl::StatusOr<std::string> own_token_ = "first";
  absl::Duration now_;
  Tokens tokens_{{[this](absl::string_view /*token*/) { return verdict_; },
                  [this] { return own_token_; }, [this] { return now_; }}};
};

TEST_F(TokensTest, AGoodTokenIsDueAfterFourMinutesAndOutlivesAnOutageUntilTheFifth) {
  EXPECT_EQ(tokens_.Recall(kHeader), kUnknown);
  EXPECT_OK(tokens_.Review(kHeader));
  EXPECT_EQ(tokens_.Recall(kHeader), kGood);
  EXPECT_EQ(tokens_.Recall("Bearer other"), kUnknown);
  now_ = absl::Minutes(4);
  EXPECT_EQ(tokens_.Recall(kHeader), kDue);
  verdict_ = Unavailable("down");
  EXPECT_FAILS(tokens_.Review(kHeader), kUnavailable);
  EXPECT_EQ(tokens_.Recall(kHeader), kGood);
  now_ = absl::Minutes(5);
  EXPECT_EQ(tokens_.Recall(kHeader), kUnknown);
}

TEST_F(TokensTest, ARefusalEndsWhatWasRemembered) {
  EXPECT_OK(tokens_.Review(kHeader));
  verdict_ = absl::UnauthenticatedError("revoked");
  EXPECT_FAILS(tokens_.Review(kHeader), kUnauthenticated, "InvalidAuthToken");
  EXPECT_EQ(tokens_.Recall(kHeader), kUnknown);
}

TEST_F(TokensTest, OnlyABearerTokenIsReviewed) {
  for (const char* header : {"token", "Bearer ", "Basic token"})
    EXPECT_FAILS(tokens_.Review(header), kUnauthenticated);
}

TEST_F(TokensTest, ItsOwnTokenIsReadEachMinuteAndKeptIfThatFails) {
  EXPECT_EQ(tokens_.OwnToken(), "first");
  own_token_ = "second";
  now_ += absl::Minutes(1);
  EXPECT_EQ(tokens_.OwnToken(), "second");
  own_token_ = NotFound("gone");
  now_ += absl::Minutes(1);
  EXPECT_EQ(tokens_.OwnToken(), "second");
}

}  // namespace
}  // namespace gcs::kubernetes
