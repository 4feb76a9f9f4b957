#include "server/app/logging.h"

#include <gmock/gmock.h>
#include <grpc/support/log.h>

#include "absl/time/clock.h"

namespace gcs {
namespace {

TEST(LogLimiterTest, AFloodIsCutAndCountedAndHidesNoOtherSeverity) {
  std::vector<std::string> lines;
  LogLimiter limiter(
      [&](Severity /*severity*/, absl::string_view line) { lines.emplace_back(line); });
  const absl::Duration start = absl::Hours(1);
  for (int i = 0; i < LogLimiter::kBurst + 500; ++i)
    limiter.Write(Severity::kWarning, "flood", start);
  EXPECT_EQ(lines.size(), LogLimiter::kBurst + 1);
  EXPECT_THAT(lines.back(), testing::HasSubstr("some are dropped"));

  lines.clear();
  limiter.Write(Severity::kError, "fatal", start);
  limiter.Write(Severity::kWarning, "later", start + absl::Seconds(1));
  EXPECT_THAT(lines, testing::ElementsAre("fatal", "500 lines were dropped", "later"));
}

void FailInGrpcWithASlowLog() {
  StartLog([write = StandardLogWriter(/*as_json=*/false)](Severity severity, absl::Time when,
                                                          absl::string_view text) {
    absl::SleepFor(absl::Milliseconds(100));
    write(severity, when, text);
  });
  gpr_log_verbosity_init();
  const bool all_is_well = false;
  GPR_ASSERT(all_is_well);
}

TEST(LogDeathTest, TheReasonForAnAbortInGrpcIsWritten) {
  EXPECT_DEATH(FailInGrpcWithASlowLog(), "all_is_well");
}

}  // namespace
}  // namespace gcs
