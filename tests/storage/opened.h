#pragma once

#include <map>
#include <optional>

#include "base/status.h"
#include "storage/local/memory_backend.h"
#include "storage/open.h"
#include "testing/manual_loop.h"
#include "tests/support/matchers.h"
#include "tools/process/servers.h"

namespace gcs::storage {

using Records = std::map<std::string, std::string>;

inline Batch Puts(Revision revision, const Records& records) {
  Batch batch;
  batch.revision = revision;
  for (const auto& [key, value] : records) batch.Put(key, value);
  return batch;
}

// A backend that has loaded its store, with its owner's copy of the records.
struct Opened final : Owner {
  // Unless it is to stand by, it returns when it leads.
  Opened(ManualLoop& loop, std::unique_ptr<Backend> opened, bool stands_by = false)
      : loop(loop), backend(std::move(opened)) {
    contents.revision = Must(backend->Load([&](absl::string_view key, auto value) {
      records.erase(std::string(key));
      if (value) records.emplace(key, *value);
    }));
    leads = backend->Start(*this);
    if (!stands_by) RunUntil([&] { return leads; });
  }

  void RunUntil(absl::FunctionRef<bool()> condition) {
    if (WaitUntil([&] { return loop.RunUntilIdle(), condition(); })) return;
    throw std::runtime_error("it never happened; " + backend->health().problem.ToString());
  }
  void AwaitProblem(absl::string_view text) {
    RunUntil([&] { return absl::StrContains(backend->health().problem.message(), text); });
  }

  void Follow(const Batch& batch) override { contents.Apply(batch); }
  void OnLeaderSeen(const std::string& address) override { leader = address; }
  void Lead() override { leads = true; }
  Pages Snapshot() override {
    ++snapshots;
    return [left = records]() mutable {
      Batch page;
      for (; !left.empty() && page.size() < 2; left.erase(left.begin())) {
        page.Put(left.begin()->first, left.begin()->second);
      }
      return page;
    };
  }
  void OnRepaired() override { ++repairs; }

  // The result is there once the commit has completed.
  std::shared_ptr<std::optional<absl::Status>> Send(const Batch& batch) {
    const auto result = std::make_shared<std::optional<absl::Status>>();
    backend->Commit(batch, [this, result, batch](absl::Status status) {
      if (status.ok()) contents.Apply(batch);
      *result = std::move(status);
    });
    EXPECT_FALSE(*result) << "it completed before the call returned";
    return result;
  }
  absl::Status Await(const std::shared_ptr<std::optional<absl::Status>>& result) {
    RunUntil([&] { return result->has_value(); });
    return result->value();
  }
  absl::Status Commit(const Batch& batch) { return Await(Send(batch)); }

  ManualLoop& loop;
  MemoryContents contents;
  Records& records = contents.records;
  const Revision& revision = contents.revision;
  bool leads = false;
  std::string leader;
  int snapshots = 0;
  int repairs = 0;
  std::unique_ptr<Backend> backend;
};

class StorageTest : public testing::Test {
 protected:
  absl::StatusOr<std::unique_ptr<Backend>> TryOpen(const std::string& url,
                                                   const std::string& address = "server:1") {
    return storage::Open(loop_, random_, Must(ParseStoreUrl(url)), address);
  }
  Opened StandBy(const std::string& url) { return {loop_, Must(TryOpen(url, "standby:1")), true}; }
  // What the store holds, as a new server would find it.
  absl::StatusOr<Records> TryLoad(const std::string& url) {
    GCS_ASSIGN_OR_RETURN(const auto backend, TryOpen(url));
    Records records;
    const auto loaded = backend->Load([&](absl::string_view key, auto value) {
      records.erase(std::string(key));
      if (value) records.emplace(key, *value);
    });
    if (!loaded.ok()) return loaded.status();
    return records;
  }
  Opened OpenUrl(const std::string& url) { return {loop_, Must(TryOpen(url))}; }

  ManualLoop loop_;
  Random random_{1};
};

}  // namespace gcs::storage
