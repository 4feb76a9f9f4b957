#include "tests/storage/faults.h"

#include <postgresql/libpq-fe.h>

#include "tests/support/proxy.h"
#include "tools/process/postgres.h"

namespace gcs::storage {
namespace {

class PostgresFaultsTest : public FaultsTest {
 protected:
  void SetUp() override { Must(primary_.Start()); }

  std::string UrlOfBoth() const {
    return PostgresProcess::UrlOf(replica_.address() + "," + primary_.address());
  }

  // The replica lacks the second batch, and is then the only server.
  void PromoteAReplicaThatIsBehind() {
    Must(replica_.Follow(primary_));
    replica_.Kill();
    Batch batch = Puts(2, {{"a", "2"}});
    batch.Erase("b");
    Must(leader_->Commit(batch));
    primary_.Kill();
    Must(replica_.Start());
    ASSERT_EQ(replica_.Sql("SELECT pg_promote()"), "t");
  }

  PostgresProcess primary_;
  PostgresProcess replica_;
};

TEST_F(PostgresFaultsTest, ACrashAndAReadOnlySpellAreWaitedOut) {
  Lead(primary_.url());
  primary_.Kill();
  ExpectWaitedOut("cannot reach PostgreSQL", [&] { Must(primary_.Start()); });
  const auto set_read_only = [&](const std::string& value) {
    primary_.Sql("ALTER SYSTEM SET default_transaction_read_only = " + value +
                 "; SELECT pg_reload_conf()");
  };
  set_read_only("on");
  leader_->AwaitProblem("read-only");
  ExpectWaitedOut("read-only", [&] { set_read_only("off"); });
  EXPECT_EQ(leader_->repairs, 0);
}

TEST_F(PostgresFaultsTest, PacketsThatHangAndArriveLateOverwriteNothing) {
  Proxy proxy(primary_.port());
  Lead(PostgresProcess::UrlOf(proxy.address()));
  proxy.Cut();
  ExpectWaitedOut("did not answer in time", [&] { proxy.Mend(); });
  Must(leader_->Commit(Puts(3, {{"a", "3"}})));
  proxy.DeliverLate();
  ExpectStoreIsWhole();
}

TEST_F(PostgresFaultsTest, NothingIsAcknowledgedWithoutTheSynchronousReplica) {
  Lead(UrlOfBoth());
  Must(replica_.Follow(primary_));
  primary_.Sql("ALTER SYSTEM SET synchronous_standby_names = '*'; SELECT pg_reload_conf()");
  replica_.Kill();
  leader_->AwaitProblem("waiting for a synchronous replica");
  const auto write = leader_->Send(Puts(2, {{"a", "2"}}));
  // Each commit whose wait is cancelled is reported as a success.
  leader_->RunUntil([&] {
    primary_.Sql(
        "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
    return *write ||
           (primary_.Sql("SELECT revision FROM gcs.gcs_heads") == "2" &&
            absl::StrContains(leader_->backend->health().problem.message(), "did not wait"));
  });
  EXPECT_FALSE(*write);
  Must(replica_.Start());
  EXPECT_OK(leader_->Await(write));
}

TEST_F(PostgresFaultsTest, WhatAnAsynchronousReplicaLacksIsSentAgain) {
  Lead(UrlOfBoth());
  PromoteAReplicaThatIsBehind();
  leader_->RunUntil([&] { return leader_->repairs == 1; });
  EXPECT_EQ(leader_->snapshots, 0);
  ExpectStoreIsWhole();
}

TEST_F(PostgresFaultsTest, AStandbyRepairsIfTheLeaderIsGoneToo) {
  Proxy proxy(primary_.port());
  Lead(PostgresProcess::UrlOf(proxy.address()));
  Must(replica_.Follow(primary_));
  replica_.Kill();
  Must(leader_->Commit(Puts(2, {{"a", "2"}})));
  Opened standby = StandBy(UrlOfBoth());
  primary_.Kill();
  Must(replica_.Start());
  replica_.Sql("SELECT pg_promote()");
  standby.RunUntil([&] { return standby.leads; });
  EXPECT_EQ(Must(TryLoad(replica_.url())), leader_->records);
}

TEST_F(PostgresFaultsTest, APoolerThatMovesToAnOlderServerIsNoticed) {
  PgBouncerProcess bouncer;
  Must(bouncer.Start(primary_));
  Lead(bouncer.url());
  Must(replica_.Follow(primary_));
  replica_.Sql("SELECT pg_promote()");
  Must(leader_->Commit(Puts(2, {{"a", "2"}})));
  Must(bouncer.MoveTo(replica_));
  leader_->RunUntil([&] { return leader_->repairs == 1; });
  EXPECT_EQ(Must(TryLoad(replica_.url())), leader_->records);
}

TEST_F(PostgresFaultsTest, DeletedRowsAndDroppedTablesAreWrittenAgain) {
  Lead(primary_.url());
  for (const char* loss :
       {"TRUNCATE gcs.gcs_log", "TRUNCATE gcs.gcs_pages", "DELETE FROM gcs.gcs_heads",
        "DROP TABLE gcs.gcs_heads, gcs.gcs_pages, gcs.gcs_log, gcs.gcs_standbys"}) {
    const int repairs = leader_->repairs;
    leader_->RunUntil([&] { return primary_.Sql(loss).empty(); });  // It may meet a deadlock.
    leader_->RunUntil([&] { return leader_->repairs > repairs; });
    ExpectStoreIsWhole();
    leader_->RunUntil([&] { return primary_.Sql("SELECT count(*) FROM gcs.gcs_pages") == "2"; });
  }
}

TEST_F(PostgresFaultsTest, ACompactionThatFailsIsBegunAgain) {
  Lead(primary_.url());
  // The last commit begins it, and it gets no pages until the loop runs again.
  for (Revision revision = 2; revision < 10; ++revision) {
    const auto write =
        leader_->Send(Puts(revision, {{absl::StrCat(revision), std::string(4 * kMiB, 'x')}}));
    if (revision < 9) Must(leader_->Await(write));
  }
  ASSERT_TRUE(WaitUntil([&] { return primary_.Sql("SELECT revision FROM gcs.gcs_heads") == "9"; }));
  primary_.Sql("REVOKE INSERT ON gcs.gcs_pages FROM gcs");
  leader_->RunUntil([&] { return leader_->snapshots > 1; });
  primary_.Sql("GRANT INSERT ON gcs.gcs_pages TO gcs");
  primary_.Kill();
  Must(primary_.Start());
  leader_->RunUntil([&] { return primary_.Sql("SELECT base FROM gcs.gcs_heads") == "9"; });
  ExpectStoreIsWhole();
  EXPECT_EQ(leader_->repairs, 0);
}

TEST_F(PostgresFaultsTest, AWriterThatFrozeInMidTransactionDoesNotKeepTheHead) {
  Lead(primary_.url());
  leader_.reset();
  const std::string url = url_.substr(0, url_.find('?'));
  const std::unique_ptr<PGconn, void (*)(PGconn*)> frozen(PQconnectdb(url.c_str()), PQfinish);
  PQenterPipelineMode(frozen.get());
  PQsendQueryParams(frozen.get(), "UPDATE gcs_heads SET beat = beat + 1", 0, nullptr, nullptr,
                    nullptr, nullptr, 0);
  PQsendFlushRequest(frozen.get());
  PQflush(frozen.get());
  PQclear(PQgetResult(frozen.get()));
  EXPECT_OK(OpenUrl(url_).Commit(Puts(2, {{"a", "2"}})));
}

}  // namespace
}  // namespace gcs::storage
