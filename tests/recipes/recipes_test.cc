#include <set>
#include <thread>

#include "gcs/accessors/future.h"
#include "gcs/recipes/barrier.h"
#include "gcs/recipes/cache.h"
#include "gcs/recipes/counter.h"
#include "gcs/recipes/lock.h"
#include "gcs/testing/test_server.h"
#include "tests/support/matchers.h"

namespace gcs {
namespace {

// These use only what an application has: the headers under gcs/, and the TestServer.
class RecipesTest : public testing::Test {
 protected:
  static LockOptions Options(const std::string& value = "", const std::string& name = "lock") {
    return {"app", name, value, absl::Seconds(2)};
  }

  Future<v1::Fence> Acquire(FencedLock& lock) {
    Future<v1::Fence> fence = Async<v1::Fence>([&](auto done) { lock.AsyncAcquire(done); });
    server_.Advance();
    return fence;
  }

  static Future<PutResult> Put(Accessors& store, const std::string& key,
                               const std::string& value = "v", PutOptions options = {}) {
    return Async<PutResult>(
        [&](auto done) { store.Kv().AsyncPut("app", key, value, options, done); });
  }

  static Future<v1::KeyValue> Get(Accessors& store, const std::string& key) {
    return Async<v1::KeyValue>([&](auto done) { store.Kv().AsyncGet("app", key, done); });
  }

  TestServer server_;
  const std::unique_ptr<GcsClient> first_ = server_.Connect();
  const std::unique_ptr<GcsClient> second_ = server_.Connect();
};

TEST_F(RecipesTest, TheTestServersClockMovesOnlyOnRequestAndItsDataOutlivesARestart) {
  const absl::Time start = server_.Now();
  Must(Put(*first_, "brief", "v", {.ttl = absl::Hours(1)}).Get());
  server_.Restart();
  server_.Advance(absl::Minutes(59));
  EXPECT_OK(Get(*second_, "brief").Get());
  server_.Advance(absl::Minutes(2));
  EXPECT_FAILS(Get(*second_, "brief").Get(), kNotFound);
  EXPECT_EQ(server_.Now() - start, absl::Minutes(61) + absl::Milliseconds(500));
}

TEST_F(RecipesTest, ALocksCallbackMayWaitForAThreadThatAsksWhetherItIsHeld) {
  FencedLock lock(first_->Kv(), Options());
  bool was_held = false;
  lock.AsyncAcquire([&](const auto&) { std::thread([&] { was_held = lock.IsHeld(); }).join(); });
  server_.Advance();
  EXPECT_TRUE(was_held);
}

TEST_F(RecipesTest, AClientMayOutliveTheTestServer) {
  const std::unique_ptr<GcsClient> orphan = TestServer().Connect();
  EXPECT_FAILS(Get(*orphan, "k").Get(), kCancelled);
}

TEST_F(RecipesTest, ACallCanBeAwaitedInACoroutineOrBecomeAStdFuture) {
  const auto copy = [](Accessors& store, std::string from) -> Future<std::string> {
    const absl::StatusOr<v1::KeyValue> entry = co_await Get(store, from);
    if (!entry.ok()) co_return entry.status();
    Must(co_await Put(store, from + "2", entry->value()));
    co_return from + "2";
  };
  const auto twice = [](auto step, Accessors& store) -> Future<> {
    co_return (co_await step(store, Must(co_await step(store, "k")))).status();
  };
  EXPECT_FAILS(copy(*first_, "k").Get(), kNotFound);
  EXPECT_OK(Put(*first_, "k", "value").ToStdFuture().get());
  EXPECT_OK(twice(copy, *first_).Get());
  EXPECT_EQ(Must(Get(*first_, "k22").Get()).value(), "value");
}

TEST_F(RecipesTest, ALockIsGrantedInTheOrderOfAsking) {
  FencedLock holder(first_->Kv(), Options());
  FencedLock impatient(second_->Kv(), Options());
  FencedLock next(second_->Kv(), Options());
  FencedLock last(first_->Kv(), Options());
  FencedLock unrelated(first_->Kv(), Options("", "lock/inner"));
  EXPECT_OK(Acquire(unrelated).Get());
  const v1::Fence old = Must(Acquire(holder).Get());
  EXPECT_FAILS(Acquire(holder).Get(), kFailedPrecondition, "already");
  auto given_up = Acquire(impatient);
  auto second = Acquire(next);
  const auto third = Acquire(last);
  impatient.Release();
  EXPECT_FAILS(std::move(given_up).Get(), kCancelled);
  server_.Restart();
  server_.Advance(absl::Minutes(1));
  EXPECT_TRUE(holder.IsHeld());
  EXPECT_FALSE(second.IsReady());

  holder.Release();
  EXPECT_GT(Must(std::move(second).Get()).create_revision(), old.create_revision());
  EXPECT_FALSE(holder.IsHeld() || third.IsReady());
  EXPECT_FAILS(Put(*first_->WithFence(old), "k").Get(), kFailedPrecondition);
}

TEST_F(RecipesTest, AHolderThatIsCutOffKnowsBeforeTheLockPassesOn) {
  FencedLock holder(first_->Kv(), Options());
  FencedLock next(second_->Kv(), Options());
  const v1::Fence fence = Must(Acquire(holder).Get());
  const auto waiting = Acquire(next);
  server_.CutOff(*first_);
  auto late = Put(*first_->WithFence(fence), "k");
  while (!waiting.IsReady()) {
    const bool was_held = holder.IsHeld();
    server_.Advance(absl::Milliseconds(50));
    ASSERT_FALSE(was_held && next.IsHeld());
  }
  server_.Reconnect(*first_);
  EXPECT_FAILS(std::move(late).Get(), kFailedPrecondition, "fence");
  next.Release();
  EXPECT_OK(Acquire(holder).Get());
}

TEST_F(RecipesTest, ALockWhoseKeyIsDeletedIsNoLongerHeld) {
  FencedLock lock(first_->Kv(), Options());
  second_->Kv().AsyncDelete("app", Must(Acquire(lock).Get()).key(), nullptr);
  server_.Advance();
  EXPECT_FALSE(lock.IsHeld());
}

TEST_F(RecipesTest, AnElectionAlwaysComesBackToOneLeaderWhomObserversKnow) {
  std::vector<std::string> seen;
  std::vector<bool> told;
  const auto observer = server_.Connect();
  const Subscription observing = Election::Observe(
      observer->Kv(), "app", "lock",
      [&](const auto& leader) { seen.push_back(leader ? leader->value() : "nobody"); }, nullptr);
  server_.Advance();
  std::optional<Election> a;
  std::optional<Election> b;
  a.emplace(first_->Kv(), Options("a"), [&](const auto& fence) { told.push_back(fence.ok()); });
  server_.Advance();
  b.emplace(second_->Kv(), Options("b"));
  server_.Advance();
  EXPECT_TRUE(a->fence() && !b->fence());
  server_.CutOff(*first_);
  server_.Advance(absl::Seconds(3));
  server_.Reconnect(*first_);
  EXPECT_TRUE(!a->fence() && b->fence());
  b.reset();
  server_.Advance();
  a.reset();
  server_.Advance();
  EXPECT_THAT(told, ElementsAre(true, false, true));
  EXPECT_THAT(seen, ElementsAre("nobody", "a", "b", "a", "nobody"));
}

TEST_F(RecipesTest, ACandidateThatCannotStandIsToldOnce) {
  std::vector<absl::Status> told;
  const Election election(first_->Kv(), {"app", "lock", "", absl::Milliseconds(1)},
                          [&](const auto& fence) { told.push_back(fence.status()); });
  server_.Advance(absl::Seconds(1));
  ASSERT_EQ(told.size(), 1);
  EXPECT_FAILS(told[0], kInvalidArgument, "time to live");
}

TEST_F(RecipesTest, ABarrierOpensWhenEnoughDistinctMembersHaveArrived) {
  std::vector<Subscription> waits;
  const auto arrive = [&](const std::string& member) {
    Future<> open = Async([&](auto done) {
      waits.push_back(AsyncAwaitBarrier(first_->Kv(), {"app", "start", member, 2}, done));
    });
    server_.Advance();
    return open;
  };
  auto first = arrive("a");
  EXPECT_FALSE(arrive("a").IsReady() || first.IsReady());
  EXPECT_FAILS(arrive("b/c").Get(), kInvalidArgument);
  EXPECT_OK(arrive("b").Get());
  EXPECT_OK(std::move(first).Get());
  EXPECT_OK(arrive("late").Get());
}

TEST_F(RecipesTest, ACounterGivesEachStepOnce) {
  const auto add = [](Accessors& store, const std::string& key, int64_t amount) {
    return Async<int64_t>(
        [&](auto done) { AsyncAddToCounter(store.Kv(), "app", key, amount, done); });
  };
  std::vector<Future<int64_t>> adding;
  adding.reserve(20);
  for (int i = 0; i < 20; ++i) adding.push_back(add(i % 2 == 0 ? *first_ : *second_, "n", 1));
  std::set<int64_t> sums;
  for (auto& one : adding) sums.insert(Must(std::move(one).Get()));
  EXPECT_EQ(sums.size(), 20);
  EXPECT_EQ(Must(add(*first_, "n", -25).Get()), -5);
  EXPECT_FAILS(add(*first_, "n", INT64_MIN).Get(), kOutOfRange);
  Must(Put(*first_, "text").Get());
  EXPECT_FAILS(add(*first_, "text", 1).Get(), kFailedPrecondition, "no number");
}

TEST_F(RecipesTest, ACacheFollowsItsRecordsThroughAGap) {
  Must(Put(*first_, "a", "1").Get());
  std::vector<ChangeType> told;
  const Cache<v1::KeyValue> cache(
      [&](auto options, auto on_change) {
        return second_->Kv().AsyncSubscribePrefix("app", "", options, on_change, nullptr);
      },
      [&](const auto& change) { told.push_back(change.type); });
  server_.Advance();
  EXPECT_EQ(cache.Get("a")->value(), "1");
  server_.CutOff(*second_);
  first_->Kv().AsyncDelete("app", "a", nullptr);
  Must(Put(*first_, "b").Get());
  server_.Restart();
  server_.Reconnect(*second_);
  Must(Put(*first_, "c").Get());
  server_.Advance();
  EXPECT_TRUE(cache.IsSynced());
  EXPECT_THAT(cache.All(), ElementsAre(testing::Key("b"), testing::Key("c")));
  EXPECT_THAT(told, ElementsAre(ChangeType::kSynced, ChangeType::kGap, ChangeType::kSynced,
                                ChangeType::kPut));
}

}  // namespace
}  // namespace gcs
