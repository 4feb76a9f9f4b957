#include <iostream>
#include <map>
#include <sstream>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/environment.h"
#include "tests/simulation/run.h"
#include "tests/support/matchers.h"

namespace gcs::simulation {
namespace {

size_t Count(absl::string_view text, absl::string_view part) {
  return std::vector<absl::string_view>(absl::StrSplit(text, part)).size() - 1;
}

std::string Transcript(const Report& report) {
  std::ostringstream out;
  report.history.WriteJsonLines(out);
  return report.log + out.str();
}

// GCS_SEEDS=FIRST-LAST picks other seeds. A single one also prints its log and history.
TEST(SimulationTest, EveryGuaranteeHolds) {
  const std::string range = GetEnvironment("GCS_SEEDS").value_or("1-200");
  const std::vector<std::string> ends = absl::StrSplit(range, '-');
  uint64_t first = 0;
  uint64_t last = 0;
  ASSERT_TRUE(absl::SimpleAtoi(ends.front(), &first) && absl::SimpleAtoi(ends.back(), &last));

  std::map<std::string, size_t> seen;
  size_t operations = 0;
  for (uint64_t seed = first; seed <= last; ++seed) {
    const Report report = Simulate(seed);
    if (first == last) std::cout << Transcript(report);
    EXPECT_OK(report.verdict) << "seed " << seed;
    operations += report.history.operations.size();
    for (const char* event : {"fault: ", "has taken over", "now belongs to", "is repaired",
                              "no longer leads on", "has gone on without", "writes are lost",
                              "call fails: ", " crashes", " freezes", " dies"}) {
      seen[event] += Count(report.log, event);
    }
  }
  std::cout << operations << " operations\n";
  for (const auto& [event, count] : seen) {
    std::cout << count << " times '" << event << "'\n";
    EXPECT_TRUE(count > 0 || last - first < 100) << "the runs never came to this: " << event;
  }
}

TEST(SimulationTest, ASeedReplaysExactly) {
  for (const uint64_t seed : {1, 2, 3, 4}) {
    EXPECT_TRUE(Transcript(Simulate(seed)) == Transcript(Simulate(seed))) << seed;
  }
  EXPECT_FALSE(Transcript(Simulate(1)) == Transcript(Simulate(2)));
}

}  // namespace
}  // namespace gcs::simulation
