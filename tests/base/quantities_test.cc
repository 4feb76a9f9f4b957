#include "base/quantities.h"

#include "base/limits.h"
#include "tests/support/matchers.h"

namespace gcs {
namespace {

TEST(QuantitiesTest, SizesAreTakenAsPeopleWriteThem) {
  for (const char* text : {"8589934592", "8GiB", "8 GiB", "8Gi", "8gib", "8192MiB", "0.0078125TiB"})
    EXPECT_EQ(ParseBytes(text), 8192 * kMiB) << text;
  for (const char* text : {"1.5 MB", "1500k", "1500000 B"})
    EXPECT_EQ(ParseBytes(text), 1'500'000) << text;
  for (const char* text : {"", "GiB", "-1MB", "1.5", "1iB", "8GiBs", "1e3MB", "9999999999TB"})
    EXPECT_EQ(ParseBytes(text), std::nullopt) << text;
}

TEST(QuantitiesTest, DurationsAreTakenAsPeopleWriteThem) {
  for (const char* text : {"36h", "1d12h", "1.5d", "1 d 12 h", "2160min", "129600 s"})
    EXPECT_EQ(ParseSpan(text), absl::Hours(36)) << text;
  EXPECT_EQ(ParseSpan("1w"), absl::Hours(168));
  for (const char* text : {"", "10", "s", "-1s", "inf", "1y", "1h30", "1..5s"})
    EXPECT_EQ(ParseSpan(text), std::nullopt) << text;
}

}  // namespace
}  // namespace gcs
