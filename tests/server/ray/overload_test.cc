#include "accessors/job_info_accessor.h"
#include "accessors/key_value_accessor.h"
#include "server/app/core.h"
#include "tests/support/ray_test.h"

namespace gcs::ray {
namespace {

std::string TooMuch() { return std::string(8 * kKiB, 'x'); }

// The memory quota has no room until "ballast" is deleted.
class FullStoreTest : public RayTest {
 protected:
  void SetUp() override {
    options_.memory_quota = 1000 * kKiB;
    RayTest::SetUp();
    Do(NewJob(1));
    Put("k", "0");
    Put("ballast", std::string(990 * kKiB, 'x'));
    for (int i = 0; CALL(PutResult, store().Kv().AsyncPut("ns", absl::StrCat(i), "", done)).ok();)
      ++i;
  }

  void MakeRoom() {
    Delete("ballast");
    loop_.Advance(absl::Seconds(1));
  }
};

TEST_F(FullStoreTest, AWriteWhoseCallerHasGoneNeverRuns) {
  const OpenCall put = Send(PutOf("k", TooMuch()));
  const OpenCall job = Send(NewJob(2));
  ASSERT_FALSE(put->status || job->status);
  GiveUp(put);
  GiveUp(job);
  MakeRoom();
  EXPECT_EQ(Value("k"), "0");
  EXPECT_EQ(Rows("jobs"), 1);
}

TEST_F(FullStoreTest, AWriteNeverRunsPastItsDeadlineEvenIfNobodySaysSo) {
  const OpenCall put = Send(PutOf("k", TooMuch()), absl::Seconds(1));
  loop_.Freeze(absl::Seconds(1));
  MakeRoom();
  EXPECT_FAILS(Outcome(put), kDeadlineExceeded);
  EXPECT_EQ(Value("k"), "0");
}

TEST_F(FullStoreTest, LaterWritesOfAKeyComeAfterOneThatWaits) {
  const OpenCall first = Send(PutOf("k", TooMuch()));
  const OpenCall other = Send(PutOf("other", TooMuch()));
  Do(PutOf("k", "2"));
  EXPECT_OK(Outcome(first));
  EXPECT_FALSE(other->status);

  wire::InternalKVDelRequest erase;
  erase.set_namespace_("ns");
  erase.set_key("oth");
  erase.set_del_by_prefix(true);
  Do(erase);
  MakeRoom();
  EXPECT_EQ(Value("k"), "2");
  EXPECT_EQ(Value("other"), "absent");
}

TEST_F(FullStoreTest, ADeleteWaitsBehindAPutThatEvenTheReserveCannotTake) {
  const OpenCall put = Send(PutOf("k", std::string(500 * kKiB, 'x')));
  wire::InternalKVDelRequest erase;
  erase.set_namespace_("ns");
  erase.set_key("k");
  const OpenCall erased = Send(erase);
  loop_.Advance(absl::Seconds(1));
  ASSERT_FALSE(put->status || erased->status);
  MakeRoom();
  EXPECT_OK(Outcome(erased));
  EXPECT_EQ(Value("k"), "absent");
}

TEST_F(FullStoreTest, AnEndDoesNotOvertakeItsStart) {
  const OpenCall job = Send(NewJob(2));
  const OpenCall group = Send(NewGroup(1, 1, wire::PACK));
  ASSERT_FALSE(job->status || group->status);
  Do(EndOfJob(2));
  Do(EndOfGroup(1));
  MakeRoom();
  EXPECT_EQ(Must(CALL(v1::Job, store().Jobs().AsyncGet(IdOf(kJobId, 2), done))).state(),
            v1::JOB_STATE_FINISHED);
  EXPECT_EQ(Group(1).state(), v1::PLACEMENT_GROUP_STATE_REMOVED);
}

TEST_F(FullStoreTest, AJobWhoseStartIsSentAgainAfterItsEndIsFinished) {
  GiveUp(Send(NewJob(2)));
  Do(EndOfJob(2));
  MakeRoom();
  Do(NewJob(2));
  EXPECT_EQ(Must(CALL(v1::Job, store().Jobs().AsyncGet(IdOf(kJobId, 2), done))).state(),
            v1::JOB_STATE_FINISHED);
}

TEST_F(FullStoreTest, ANewHeadStartsOnAStoreThatIsPastItsQuota) {
  options_.memory_quota /= 2;
  front_options_.settings.emplace();
  RestartServer();
  EXPECT_TRUE(has_started_);
  Delete("ballast");
}

TEST_F(FullStoreTest, WaitingCallsKeepOutOnlyThoseThatWouldWaitToo) {
  std::vector<OpenCall> puts;
  puts.reserve(control::RuleRunner::kMaxCalls);
  for (size_t i = 0; i < control::RuleRunner::kMaxCalls; ++i)
    puts.push_back(Send(PutOf(absl::StrCat("new", i), "")));
  EXPECT_FALSE(puts.back()->status);
  EXPECT_FAILS(Outcome(Send(PutOf("one more", ""))), kUnavailable);
  EXPECT_OK(Outcome(Send(EndOfJob(1))));

  for (const OpenCall put : puts) GiveUp(put);
  EXPECT_EQ(core().env().runner.budget().used(), 0);
  EXPECT_FALSE(Send(PutOf("one more", ""))->status);
}

using StalledStoreTest = RayTest;

TEST_F(StalledStoreTest, WritesKeepTheirOrderAcrossALapseOfTheLease) {
  storage_.lease_is_valid = false;
  const OpenCall first = Send(PutOf("k", "1"));
  storage_.lease_is_valid = true;
  const OpenCall second = Send(PutOf("k", "2"));
  loop_.Advance(absl::Seconds(1));
  EXPECT_OK(Outcome(first));
  EXPECT_OK(Outcome(second));
  EXPECT_EQ(Value("k"), "2");
}

TEST_F(StalledStoreTest, ASmallWriteDoesNotOvertakeALargeOneThatIsBeingStaged) {
  storage_.Hold();
  const OpenCall large = Send(PutOf("k", std::string(3 * kMiB, 'x')));
  const OpenCall small = Send(PutOf("k", "2"));
  storage_.Release();
  loop_.Advance(absl::Seconds(1));
  EXPECT_OK(Outcome(large));
  EXPECT_OK(Outcome(small));
  EXPECT_TRUE(Value("k") == "2");
}

TEST_F(StalledStoreTest, BothProtocolsShareOneBudgetAndLoseNothingThatTheyAccept) {
  constexpr size_t kBudget = control::RequestBudget::kWaitingBytes;
  const std::string value(kMiB, 'x');
  std::vector<Accessors*> clients(30);
  for (Accessors*& client : clients) client = &NewClient();
  storage_.lease_is_valid = false;
  std::vector<OpenCall> rays;
  std::vector<Pending<PutResult>> ours;
  for (size_t i = 0; i < 80; ++i) {
    rays.push_back(Send(PutOf(absl::StrCat("ray", i), value)));
    ours.push_back(START(PutResult, clients[i % clients.size()]->Kv().AsyncPut(
                                        "ns", absl::StrCat("our", i), value, done)));
    ASSERT_LE(core().env().runner.budget().used(), kBudget);
  }
  EXPECT_GT(core().env().runner.budget().used(), kBudget - 3 * kMiB);
  EXPECT_FAILS(Outcome(rays.back()), kUnavailable);
  EXPECT_OK(Outcome(Send(wire::GetClusterIdRequest())));

  storage_.lease_is_valid = true;
  loop_.Advance(absl::Seconds(1));
  for (const auto& put : ours) EXPECT_OK(put.result());
  const auto accepted = std::ranges::count_if(rays, [](OpenCall put) { return Outcome(put).ok(); });
  EXPECT_EQ(Rows("keys"), ours.size() + accepted);
  EXPECT_EQ(core().env().runner.budget().used(), 0);
}

}  // namespace
}  // namespace gcs::ray
