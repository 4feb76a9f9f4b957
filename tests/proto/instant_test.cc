#include "proto/instant.h"

#include "tests/support/matchers.h"

namespace gcs {
namespace {

// At noon on 30 December, two hours east of Greenwich.
absl::StatusOr<v1::Instant> Parse(const char* text) {
  const absl::TimeZone zone = absl::FixedTimeZone(2 * 3600);
  return ParseInstant(text, absl::FromCivil(absl::CivilHour(2026, 12, 30, 12), zone), zone);
}

TEST(InstantTest, TimesAreTakenAsPeopleTypeThem) {
  for (const auto& [text, meant] : std::vector<std::pair<const char*, const char*>>{
           {"1234", "revision 1234"},
           {" now ", "2026-12-30T10:00:00.000Z"},
           {"03:12", "2026-12-30T01:12:00.000Z"},
           {"3:12", "2026-12-30T01:12:00.000Z"},
           {"03:12:05.250", "2026-12-30T01:12:05.250Z"},
           {"03:12Z", "2026-12-30T03:12:00.000Z"},
           {"23:00", "2026-12-29T21:00:00.000Z"},
           {"10m ago", "2026-12-30T09:50:00.000Z"},
           {"1 h 30 min ago", "2026-12-30T08:30:00.000Z"},
           {"10 minutes ago", "2026-12-30T09:50:00.000Z"},
           {"1 day ago", "2026-12-29T10:00:00.000Z"},
           {"03:12 UTC", "2026-12-30T03:12:00.000Z"},
           {"-2d", "2026-12-28T10:00:00.000Z"},
           {"2026-12-01", "2026-11-30T22:00:00.000Z"},
           {"2026-12-01 03:12", "2026-12-01T01:12:00.000Z"},
           {"2026-12-01T03:12:05.5Z", "2026-12-01T03:12:05.500Z"},
           {"2026-12-01T03:12:05-05:00", "2026-12-01T08:12:05.000Z"},
           {"1s before 2026-12-01T03:12:05Z", "2026-12-01T03:12:04.000Z"},
           {"5m after 03:12", "2026-12-30T01:17:00.000Z"}}) {
    EXPECT_EQ(Describe(Must(Parse(text))), meant) << text;
  }
}

TEST(InstantTest, AnythingElseIsRefusedWithTheForms) {
  for (const char* text : {"", "10m", "25:00", "yesterday", "2026-13-01", "infinite-past", "-5",
                           "1s before 7", "99999999999999999999"}) {
    EXPECT_FAILS(Parse(text), kInvalidArgument, "10m ago") << text;
  }
}

}  // namespace
}  // namespace gcs
