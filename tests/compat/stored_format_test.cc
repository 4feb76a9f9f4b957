#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "accessors/job_info_accessor.h"
#include "base/files.h"
#include "storage/batch.h"
#include "tests/compat/sample.h"
#include "tests/support/live_store.h"

namespace gcs {
namespace {

namespace fs = std::filesystem;

class StoredFormatTest : public testing::TestWithParam<int> {
 protected:
  fs::path Sample(const char* name) const {
    return absl::StrCat("tests/compat/format-", GetParam(), "/", name);
  }

  static void Copy(const fs::path& from, const fs::path& to) {
    if (!fs::is_directory(from)) {
      Must(WriteFileSynced(to, Must(ReadFile(from))));
      return;
    }
    fs::create_directories(to);
    for (const auto& entry : fs::directory_iterator(from))
      Copy(entry, to / entry.path().filename());
  }

  void ExpectOpensWhole(const std::string& store, const char* description) const {
    ServerProcess server(kGcsd, {"--store=" + store});
    Must(server.Start());
    const auto client = Must(GcsClient::Connect({.address = server.address()}));
    EXPECT_EQ(DescribeSample(*client), Must(ReadFile(Sample(description))));
    EXPECT_EQ(Must(AWAIT(std::string, client->Jobs().AsyncGetNextId(done))),
              std::string("\3\0\0\0", 4));
  }
};

INSTANTIATE_TEST_SUITE_P(EveryFormat, StoredFormatTest,
                         testing::Range(1, storage::kFormatVersion + 1));

TEST_P(StoredFormatTest, TheDiskStoreOpensWhole) {
  const TempDir directory;
  Copy(Sample("disk"), directory.Path());
  ExpectOpensWhole("disk:" + directory.Path(), "disk.txt");
}

TEST_P(StoredFormatTest, TheRedisDumpOpensWhole) {
  RedisProcess redis;
  Copy(Sample("redis.rdb"), redis.directory().Path("dump.rdb"));
  Must(redis.Start());
  ExpectOpensWhole(redis.url(), "redis.txt");
}

TEST_P(StoredFormatTest, ThePostgresDumpOpensWhole) {
  PostgresProcess postgres;
  Must(postgres.Start());
  Process gunzip({"gunzip"}, Must(ReadFile(Sample("postgres.sql.gz"))));
  gunzip.Wait();
  postgres.Sql(gunzip.out());
  ExpectOpensWhole(postgres.url(), "postgres.txt");
}

TEST_P(StoredFormatTest, TheCheckpointIsRestoredWhole) {
  ServerProcess server(kGcsd, {"--store=memory:", "--keep-identity",
                               "--restore-from=file://" + Sample("checkpoints").string()});
  Must(server.Start());
  const auto client = Must(GcsClient::Connect({.address = server.address()}));
  EXPECT_EQ(WithoutRevision(DescribeSample(*client)),
            WithoutRevision(Must(ReadFile(Sample("checkpoints.txt")))));
}

TEST_P(StoredFormatTest, TheHistoryIsReadWhole) {
  ServerProcess server(kGcsd, {"--history-from=file://" + Sample("history").string()});
  Must(server.Start());
  const auto client = Must(GcsClient::Connect({.address = server.address()}));
  // A history has no receipts.
  EXPECT_EQ(DescribeSample(*client), absl::StrReplaceAll(Must(ReadFile(Sample("history.txt"))),
                                                         {{"receipts: 1 rows\n", ""}}));
}

}  // namespace
}  // namespace gcs
