#include <atomic>
#include <set>

#include "accessors/job_info_accessor.h"
#include "accessors/key_value_accessor.h"
#include "accessors/task_info_accessor.h"
#include "base/random.h"
#include "storage/batch.h"
#include "tests/support/live_store.h"
#include "tests/support/recorder.h"

namespace gcs {
namespace {

constexpr int kWriters = 3;
constexpr int kChainsPerWriter = 16;
constexpr int kKills = 6;

// Keeps many writes in flight through one client, none of which would succeed a second time.
class Writer {
 public:
  Writer(LiveStore& live, int number) : client_(live.Connect()) {
    for (int chain = 0; chain < kChainsPerWriter; ++chain) {
      Step(absl::StrCat(number, "-", chain, "/"), 0);
    }
  }

  void Finish() {
    stopping_ = true;
    ASSERT_TRUE(WaitUntil([&] { return chains_ended_ == kChainsPerWriter; }));
  }

  // The callbacks fill these. Read the first two after Finish.
  std::map<std::string, Revision> keys;
  std::vector<std::string> job_ids;
  std::atomic<int> acknowledged = 0;

 private:
  // Each step creates a key and a task and takes a job id. Every other one deletes the key before.
  void Step(const std::string& chain, int step) {
    const std::string id = absl::StrCat(chain, step);
    v1::Task task;
    task.set_id(id);
    const auto expect_ok = [](const auto& result) { EXPECT_OK(result); };
    client_->Tasks().AsyncAdd(task, expect_ok);
    client_->Tasks().AsyncUpdate(id, {.state = v1::TASK_STATE_CANCELLED}, expect_ok);
    client_->Jobs().AsyncGetNextId([this](const absl::StatusOr<std::string>& job_id) {
      EXPECT_OK(job_id);
      job_ids.push_back(job_id.value_or(""));
    });
    const bool deletes = step % 2 == 1;
    const std::string previous = absl::StrCat(chain, step - 1);
    KeyTransaction transaction = KeyTransaction().If("ns", id, IfAbsent()).Put("ns", id, id);
    if (deletes) transaction.If("ns", previous, IfExists()).Delete("ns", previous);
    client_->Kv().AsyncTransact(transaction, [=, this](const absl::StatusOr<Revision>& revision) {
      EXPECT_OK(revision);
      keys[id] = revision.value_or(0);
      if (deletes) keys.erase(previous);
      ++acknowledged;
      if (stopping_ || !revision.ok()) {
        ++chains_ended_;
      } else {
        Step(chain, step + 1);
      }
    });
  }

  std::atomic<bool> stopping_ = false;
  std::atomic<int> chains_ended_ = 0;
  const std::unique_ptr<GcsClient> client_;
};

template <typename Record>
std::map<std::string, Revision> Revisions(const std::vector<Record>& records) {
  std::map<std::string, Revision> revisions;
  for (const Record& record : records)
    revisions[Recorder<Record>::IdOf(record)] = record.revision();
  return revisions;
}

template <typename Record>
void ExpectSubscriberReaches(Recorder<Record>& seen,
                             const std::map<std::string, Revision>& listed) {
  EXPECT_TRUE(WaitUntil([&] {
    return std::ranges::equal(seen.view(), listed, [](const auto& have, const auto& want) {
      return have.first == want.first && have.second.revision() == want.second;
    });
  }));
  std::pair<Revision, uint32_t> last;
  for (const Change<Record>& change : seen.changes()) {
    if (!change.cursor || change.type == ChangeType::kSynced) continue;
    const std::pair place(change.cursor->revision(), change.cursor->index());
    ASSERT_LT(last, place) << "a change came twice, or out of order";
    last = place;
  }
}

class CrashTest : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Stores, CrashTest, testing::Values("disk", "redis"),
                         [](const auto& info) { return info.param; });

// With --gtest_shuffle and --gtest_repeat, each run has another seed.
TEST_P(CrashTest, SigkillUnderLoadLosesNothingRepeatsNothingAndHidesNothing) {
  const int seed = GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 1;
  SCOPED_TRACE(absl::StrCat("seed ", seed));
  Random random(seed);
  LiveStore live(GetParam());
  Recorder<v1::KeyValue> keys_seen;
  Recorder<v1::Task> tasks_seen;
  const auto client = live.Connect();
  client->Kv().AsyncSubscribePrefix("ns", "", keys_seen.callback(), nullptr).Detach();
  client->Tasks().AsyncSubscribeAll(tasks_seen.callback(), nullptr).Detach();
  std::vector<std::unique_ptr<Writer>> writers;
  writers.reserve(kWriters);
  for (int i = 0; i < kWriters; ++i) writers.push_back(std::make_unique<Writer>(live, i));

  for (int kill = 0; kill < kKills; ++kill) {
    const Writer& writer = *writers[random.Below(kWriters)];
    const uint64_t moment = writer.acknowledged + random.Below(400);
    ASSERT_TRUE(WaitUntil([&] {
      return HasFailure() || std::cmp_greater_equal(writer.acknowledged.load(), moment);
    }));
    Must(live.server().Start());
  }

  std::map<std::string, Revision> keys;
  std::set<std::string> job_ids;
  size_t steps = 0;
  for (const auto& writer : writers) {
    writer->Finish();
    keys.merge(writer->keys);
    job_ids.insert(writer->job_ids.begin(), writer->job_ids.end());
    steps += writer->acknowledged;
  }
  Must(live.server().Start());

  const auto fresh = live.Connect();
  const auto listed_keys = Revisions(Must(AwaitAll<v1::KeyValue>(
      [&](auto page, auto done) { fresh->Kv().AsyncList("ns", "", page, done); })));
  const auto listed_tasks = Revisions(Must(AwaitAll<v1::Task>([&](auto page, auto done) {
    fresh->Tasks().AsyncList({.state = v1::TASK_STATE_CANCELLED}, page, done);
  })));
  EXPECT_TRUE(listed_keys == keys);
  EXPECT_EQ(listed_tasks.size(), steps);
  EXPECT_EQ(job_ids.size(), steps);
  uint32_t next_number = 0;
  std::memcpy(&next_number, Must(AWAIT(std::string, fresh->Jobs().AsyncGetNextId(done))).data(), 4);
  EXPECT_EQ(next_number, steps + 1);
  ExpectSubscriberReaches(keys_seen, listed_keys);
  ExpectSubscriberReaches(tasks_seen, listed_tasks);
}

}  // namespace
}  // namespace gcs
