#include "accessors/await.h"
#include "accessors/key_value_accessor.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

using CallsTest = ClusterTest;

TEST_F(CallsTest, CallsMadeTogetherShareFramesAndCommitsAndApplyInOrder) {
  const size_t frames = network_.frames_to_server;
  const size_t batches = storage_.batches;
  for (int i = 0; i < 1000; ++i) store().Kv().AsyncPut("ns", "k", absl::StrCat(i), nullptr);
  EXPECT_EQ(Value("k"), "999");
  EXPECT_EQ(network_.frames_to_server, frames + 4);  // A frame takes 256 calls.
  EXPECT_EQ(storage_.batches, batches + 4);
}

TEST_F(CallsTest, EachCallHasItsDeadlineAndSaysWhyItWasMissed) {
  CrashServer();
  const auto quick = store().WithTimeout(absl::Seconds(1));
  const auto patient = START(PutResult, store().Kv().AsyncPut("ns", "patient", "v", done));
  const auto hasty = START(PutResult, quick->Kv().AsyncPut("ns", "hasty", "v", done));
  const auto watch = START(void, Keep(quick->Kv().AsyncSubscribe("ns", "k", nullptr, done)));
  loop_.Advance(absl::Milliseconds(999));
  EXPECT_FALSE(hasty.done());
  loop_.Advance(absl::Milliseconds(1));
  const char* cause =
      "no answer in 1s; cannot reach a server at 127.0.0.1:7379: Connection refused";
  EXPECT_FAILS(hasty.result(), kDeadlineExceeded, cause);
  EXPECT_FAILS(watch.result(), kDeadlineExceeded, cause);

  RestartServer();
  EXPECT_OK(patient.result());
  EXPECT_EQ(Value("hasty"), "absent");
}

TEST_F(CallsTest, AReplyAfterTheDeadlineIsDropped) {
  storage_.Hold();
  const auto put = START(PutResult, store().Kv().AsyncPut("ns", "k", "v", done));
  loop_.Advance(ClientOptions().timeout);
  storage_.Release();
  EXPECT_FAILS(Finish(put), kDeadlineExceeded);
  EXPECT_EQ(Value("k"), "v");
}

TEST_F(CallsTest, WhatWaitsForAServerIsBounded) {
  KeyValueAccessor& kv = NewClient({.max_pending_bytes = 100 * kKiB}).Kv();
  CrashServer();
  const std::string value(60 * kKiB, 'x');
  const auto first = START(PutResult, kv.AsyncPut("ns", "first", value, done));
  EXPECT_FAILS(CALL(PutResult, kv.AsyncPut("ns", "second", value, done)), kResourceExhausted,
               "max_pending_bytes");
  RestartServer();
  EXPECT_OK(first.result());
  EXPECT_OK(CALL(PutResult, kv.AsyncPut("ns", "third", value, done)));
}

TEST_F(CallsTest, BlockingInsideACallbackIsRefusedInsteadOfHanging) {
  absl::Status inner;
  store().Kv().AsyncPut("ns", "k", "v", [&](const auto& /*result*/) {
    inner = Await<bool>([&](auto done) { store().Kv().AsyncDelete("ns", "k", done); }).status();
  });
  EXPECT_EQ(Value("k"), "v");
  EXPECT_FAILS(inner, kFailedPrecondition, "Await");
}

}  // namespace
}  // namespace gcs
