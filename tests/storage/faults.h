#pragma once

#include <optional>

#include "tests/storage/opened.h"

namespace gcs::storage {

// A leader of a shared store that is about to be given trouble.
class FaultsTest : public StorageTest {
 protected:
  // Before the servers of the derived class.
  void TearDown() override { leader_.reset(); }

  // Opens the store and writes one batch.
  void Lead(const std::string& url) {
    url_ = url;
    leader_.emplace(loop_, Must(TryOpen(url)));
    Must(leader_->Commit(Puts(1, {{"a", "1"}, {"b", "1"}, {"c", "1"}})));
  }

  // A write is held for as long as the server has this problem, and is stored after the `cure`.
  void ExpectWaitedOut(absl::string_view problem, absl::FunctionRef<void()> cure) {
    const auto write = leader_->Send(Puts(leader_->revision + 1, {{"a", std::string(problem)}}));
    leader_->AwaitProblem(problem);
    EXPECT_FALSE(*write);
    cure();
    EXPECT_OK(leader_->Await(write));
    ExpectStoreIsWhole();
  }

  void ExpectStoreIsWhole() {
    leader_->RunUntil([&] { return leader_->backend->health().problem.ok(); });
    EXPECT_EQ(Must(TryLoad(url_)), leader_->records);
  }

  // Where ExpectStoreIsWhole reads.
  std::string url_;
  std::optional<Opened> leader_;
};

}  // namespace gcs::storage
