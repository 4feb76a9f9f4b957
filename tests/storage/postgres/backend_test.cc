#include <sys/stat.h>

#include "absl/strings/str_replace.h"
#include "base/log.h"
#include "tests/storage/opened.h"
#include "tests/support/certificates.h"
#include "tools/process/postgres.h"

namespace gcs::storage {
namespace {

class PostgresTest : public StorageTest {
 protected:
  void Start(std::vector<std::string> settings = {}) {
    Must(postgres_.emplace(std::move(settings)).Start());
    url_ = postgres_->url();
  }
  std::string Sql(const std::string& statements) { return postgres_->Sql(statements); }
  std::string UrlWith(const char* old_part, const char* new_part) const {
    return absl::StrReplaceAll(url_, {{old_part, new_part}});
  }
  std::string LogOfOpening() {
    std::string log;
    SetLogSink([&](Severity /*severity*/, absl::string_view line) { absl::StrAppend(&log, line); });
    EXPECT_OK(TryOpen(url_));
    SetLogSink(nullptr);
    return log;
  }

  std::optional<PostgresProcess> postgres_;
  std::string url_;
};

TEST_F(PostgresTest, NamespacesShareFourTablesInTheUsersSchemaWhichOnlyALeaderCreates) {
  Start();
  const std::string tables = "SELECT count(*) FROM pg_tables WHERE schemaname = 'gcs'";
  EXPECT_THAT(Must(TryLoad(url_)), IsEmpty());
  EXPECT_EQ(Sql(tables), "0");
  {
    Opened a = OpenUrl(url_ + "&namespace=a");
    Opened b = OpenUrl(url_ + "&namespace=b");
    EXPECT_OK(a.Commit(Puts(1, {{"key", "a"}})));
    EXPECT_OK(b.Commit(Puts(5, {{"key", "b"}})));
  }
  EXPECT_EQ(OpenUrl(url_ + "&namespace=a").records, (Records{{"key", "a"}}));
  EXPECT_EQ(Sql(tables), "4");
}

TEST_F(PostgresTest, WhatKeepsAServerOutIsNamedWithoutThePassword) {
  Start();
  const absl::Status wrong = TryOpen(UrlWith("secret", "hunter2")).status();
  EXPECT_FAILS(wrong, kUnauthenticated, "password authentication failed");
  EXPECT_THAT(wrong.ToString(), testing::Not(HasSubstr("hunter2")));
  EXPECT_FAILS(TryOpen(UrlWith(":secret", "")), kUnauthenticated, "no password");
  EXPECT_FAILS(TryOpen(UrlWith("/postgres?", "/absent?")), kUnauthenticated, "does not exist");
  EXPECT_FAILS(TryOpen(url_ + "&replicas=1"), kInvalidArgument, "\"replicas\"; ours are");
  const absl::Status odd = TryOpen(UrlWith("secret", "hunter2%")).status();
  EXPECT_FAILS(odd, kInvalidArgument, "percent-encoded");
  EXPECT_THAT(odd.ToString(), testing::Not(HasSubstr("hunter2")));

  EXPECT_OK(OpenUrl(url_).Commit(Puts(1, {{"a", "1"}})));
  Sql("REVOKE DELETE ON gcs.gcs_log FROM gcs");
  EXPECT_FAILS(TryOpen(url_), kPermissionDenied, "DELETE on the table gcs_log");
  Sql("DROP SCHEMA gcs CASCADE");
  EXPECT_FAILS(TryOpen(url_), kPermissionDenied, "may not create tables in the schema 'public'");
  postgres_->Kill();
  EXPECT_FAILS(TryOpen(url_), kUnavailable, "Connection refused");
}

TEST_F(PostgresTest, WhatIsNotOursIsRefusedUntouched) {
  Start();
  EXPECT_OK(OpenUrl(url_).Commit(Puts(1, {{"a", "1"}})));
  Sql("UPDATE gcs.gcs_heads SET format = 2");
  const std::string head = Sql("TABLE gcs.gcs_heads");
  EXPECT_FAILS(TryLoad(url_), kFailedPrecondition, "format version 2");
  EXPECT_EQ(Sql("TABLE gcs.gcs_heads"), head);
  Sql("DELETE FROM gcs.gcs_heads");
  EXPECT_FAILS(TryLoad(url_), kFailedPrecondition, "none in gcs_heads");
  Sql("DELETE FROM gcs.gcs_log");
  EXPECT_OK(OpenUrl(url_).Commit(Puts(1, {{"a", "anew"}})));
  Sql("ALTER TABLE gcs.gcs_heads RENAME namespace TO owner");
  EXPECT_FAILS(TryLoad(url_), kFailedPrecondition, "not a GCS store");
  Sql("DROP TABLE gcs.gcs_log");
  EXPECT_FAILS(TryLoad(url_), kFailedPrecondition, "only some of the tables");
}

TEST_F(PostgresTest, LibpqsOwnSettingsGiveTlsAndAPasswordFile) {
  Authority authority;
  const TlsFiles files = authority.Issue("IP:127.0.0.1");
  Start();
  Sql(absl::StrCat("ALTER SYSTEM SET ssl_cert_file = '",
                   postgres_->Give("cert", Must(ReadFile(files.certificate))),
                   "'; ALTER SYSTEM SET ssl_key_file = '",
                   postgres_->Give("key", Must(ReadFile(files.key))),
                   "'; ALTER SYSTEM SET ssl = on"));
  Must(postgres_->Start());
  const TempDir directory;
  const std::string passwords = directory.Path("pgpass");
  Must(WriteFileSynced(passwords, "*:*:postgres:gcs:secret\r\n"));
  chmod(passwords.c_str(), S_IRUSR);
  const std::string url =
      UrlWith(":secret", "") + "&passfile=" + passwords + "&sslmode=verify-full&sslrootcert=";
  Opened store = OpenUrl(url + files.ca);
  EXPECT_OK(store.Commit(Puts(1, {{"a", random_.Bytes(kMiB)}})));
  EXPECT_EQ(Sql("SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) "
                "WHERE application_name = 'gcsd'"),
            "t");
  EXPECT_TRUE(Must(TryLoad(url + files.ca)) == store.records);
  EXPECT_FAILS(TryOpen(url + Authority().ca()), kUnavailable, "certificate");
}

TEST_F(PostgresTest, SettingsThatLoseWritesOrFillTheDiskAreWarnedOf) {
  Start();
  EXPECT_EQ(LogOfOpening(), "");
  Sql("ALTER USER gcs SET synchronous_commit = off");
  EXPECT_THAT(LogOfOpening(), HasSubstr("synchronous_commit = off, and may lose writes"));
  Start({"fsync=off", "autovacuum=off"});
  EXPECT_THAT(LogOfOpening(), testing::ContainsRegex("fsync = off.*autovacuum = off"));
}

TEST_F(PostgresTest, AHoleInTheLogIsNotTakenForTheWholeStore) {
  Start();
  {
    Opened store = OpenUrl(url_);
    for (const Revision revision : {1, 2, 3}) Must(store.Commit(Puts(revision, {{"a", "1"}})));
  }
  for (const char* revision : {"2", "1"}) {
    Sql(std::string("DELETE FROM gcs.gcs_log WHERE revision = ") + revision);
    EXPECT_FAILS(TryLoad(url_), kDataLoss, "are missing");
  }
}

TEST_F(PostgresTest, ChurnReusesTheSpaceThatItLeaves) {
  Start({"autovacuum_naptime=1s", "fsync=off"});
  Opened store = OpenUrl(url_);
  int vacuums = 0;
  // Each round writes 48 MiB, of which 4 MiB stay.
  const auto size_after_round = [&] {
    for (int i = 0; i < 12; ++i) {
      Batch batch = Puts(store.revision + 1, {});
      for (int key = 0; key < 8; ++key) {
        batch.Put(absl::StrCat(store.revision, "/", key), std::string(512 * kKiB, 'x'));
        batch.Erase(absl::StrCat(store.revision - 1, "/", key));
      }
      Must(store.Commit(batch));
    }
    store.RunUntil([&] {
      return Sql("SELECT count(*) FROM gcs.gcs_log, gcs.gcs_heads WHERE gcs_heads.logged - "
                 "base_logged > 32 << 20 OR gcs_log.logged < gcs_heads.logged - (32 << 20)") == "0";
    });
    store.RunUntil([&] {
      return Sql("SELECT count(*) FROM pg_stat_all_tables JOIN pg_class ON relid = reltoastrelid "
                 "WHERE pg_class.relname = 'gcs_log' AND n_dead_tup < 8000 AND "
                 "autovacuum_count > " +
                 absl::StrCat(vacuums)) == "1";
    });
    vacuums =
        std::stoi(Sql("SELECT autovacuum_count FROM pg_stat_all_tables JOIN pg_class ON relid = "
                      "reltoastrelid WHERE pg_class.relname = 'gcs_log'"));
    return std::stoll(Sql("SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"));
  };
  int64_t size = 0;
  for (int round = 0; round < 6; ++round) size = size_after_round();
  EXPECT_LT(size, 200 * kMiB);
  EXPECT_GE(store.snapshots, 4);
  EXPECT_TRUE(Must(TryLoad(url_)) == store.records);
}

}  // namespace
}  // namespace gcs::storage
