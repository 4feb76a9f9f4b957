#pragma once

#include <map>
#include <optional>

#include "storage/open.h"
#include "tests/support/manual_loop.h"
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

// A backend that has loaded its store.
struct Opened {
  Opened(ManualLoop& loop, std::unique_ptr<Backend> opened)
      : loop(loop), backend(std::move(opened)) {
    revision = Must(backend->Load([&](absl::string_view key, absl::string_view value) {
      records[std::string(key)] = std::string(value);
    }));
  }

  absl::Status Commit(Batch batch) {
    std::optional<absl::Status> result;
    backend->Commit(std::move(batch), [&](absl::Status status) { result = std::move(status); });
    EXPECT_FALSE(result) << "it completed before the call returned";
    EXPECT_TRUE(WaitUntil([&] { return loop.RunUntilIdle(), result.has_value(); }));
    return result.value();
  }

  ManualLoop& loop;
  std::unique_ptr<Backend> backend;
  Revision revision;
  Records records;
};

class StorageTest : public testing::Test {
 protected:
  absl::StatusOr<std::unique_ptr<Backend>> TryOpen(const std::string& url) {
    return storage::Open(loop_, random_, Must(ParseStoreUrl(url)));
  }
  Opened OpenUrl(const std::string& url) { return {loop_, Must(TryOpen(url))}; }

  ManualLoop loop_;
  Random random_{1};
};

}  // namespace gcs::storage
