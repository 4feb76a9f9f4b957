#include <atomic>
#include <set>

#include "accessors/admin_accessor.h"
#include "accessors/key_value_accessor.h"
#include "tests/support/live_store.h"

namespace gcs {
namespace {

class LargeValueTest : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Stores, LargeValueTest, testing::Values("memory", "disk", "redis"),
                         [](const auto& info) { return info.param; });

TEST_P(LargeValueTest, ThreeHundredMebibytesGoInAndOutWhileSmallWritesKeepFlowing) {
  std::string value(300 * kMiB, 'v');
  for (size_t i = 0; i < value.size(); i += 4099) value[i] = static_cast<char>(i);
  LiveStore live(GetParam());
  const auto client = live.Connect();
  KeyValueAccessor& kv = client->Kv();
  const auto write_small = [&] { Must(AWAIT(PutResult, kv.AsyncPut("ns", "small", "v", done))); };

  std::atomic<bool> ended = false;
  kv.AsyncPut("ns", "large", value, [&](const auto& result) {
    EXPECT_OK(result);
    ended = true;
  });
  // How many chunks were stored when each small write was acknowledged.
  std::set<uint64_t> progress;
  while (!ended) {
    write_small();
    const auto status = Must(AWAIT(v1::ServerStatus, client->Admin().AsyncGetStatus(done)));
    for (const v1::TableStatus& table : status.tables()) {
      if (table.name() == "chunks") progress.insert(table.rows());
    }
  }
  EXPECT_GE(progress.size(), 5);

  if (GetParam() != "memory") Must(live.server().Start());
  ended = false;
  kv.AsyncGet("ns", "large", [&](const absl::StatusOr<v1::KeyValue>& entry) {
    EXPECT_TRUE(entry.ok() && entry->value() == value) << entry.status();
    ended = true;
  });
  int overtook = 0;
  for (; !ended; ++overtook) write_small();
  EXPECT_GE(overtook, 5);
}

}  // namespace
}  // namespace gcs
