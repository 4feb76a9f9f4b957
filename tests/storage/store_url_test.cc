#include "storage/store_url.h"

#include "tests/support/matchers.h"

namespace gcs::storage {
namespace {

RedisUrl Redis(const char* text) { return std::get<RedisUrl>(Must(ParseStoreUrl(text))); }

TEST(StoreUrlTest, ReadsEachKind) {
  EXPECT_TRUE(std::holds_alternative<MemoryUrl>(Must(ParseStoreUrl("memory:"))));
  EXPECT_EQ(std::get<DiskUrl>(Must(ParseStoreUrl("disk:./a b"))).directory, "./a b");
  EXPECT_EQ(Redis("redis://cache").ToString(), "redis://cache:6379");
  EXPECT_EQ(Redis("redis://[::1]:7000/0").addresses[0].host, "::1");
  const RedisUrl full = Redis("redis://me:p@%25ss@cache:1/?namespace=blue");
  EXPECT_EQ(full.password, "p@%ss");
  EXPECT_EQ(full.ToString(), "redis://cache:1?namespace=blue");
  const RedisUrl watched = Redis("rediss+sentinel://:pw@a,b:2/main?replicas=2&ca=%40x&lease=1s");
  EXPECT_EQ(watched.ToString(), "rediss+sentinel://a:26379,b:2/main");
  EXPECT_EQ(watched.replicas, 2);
  EXPECT_EQ(watched.tls->ca_file, "@x");
  EXPECT_EQ(watched.timing.lease, absl::Seconds(1));
}

TEST(StoreUrlTest, LeavesToLibpqAllButOurOptions) {
  const auto url = std::get<PostgresUrl>(Must(ParseStoreUrl(
      "postgres://me:secret@a:1,b/db?user=me@corp&namespace=blue&password=secret&lease=1s")));
  EXPECT_EQ(url.for_libpq, "postgresql://me:secret@a:1,b/db?user=me@corp&password=secret");
  EXPECT_EQ(url.ToString(), "postgresql://a:1,b/db?namespace=blue");
  EXPECT_EQ(url.timing.lease, absl::Seconds(1));
}

TEST(StoreUrlTest, NamesWhatIsWrongAndNeverThePassword) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "use memory:"},
      {"./data", "use memory:"},
      {"disk:", "needs a directory"},
      {"mysql://me:secret@host", "'mysql:' is not supported"},
      {"postgresql://me:a@secret@host/db", "write @ as %40"},
      {"postgresql://me:a/secret@host/db", "/ as %2F"},
      {"postgresql://me:secret/?@host", "/ as %2F"},
      {"postgresql://host?user=me@corp&password=secret", "write the URL as"},
      {"redis://", "not HOST:PORT"},
      {"redis://me:secret@host:99999", "not HOST:PORT"},
      {"redis://me:secret", "not HOST:PORT"},
      {"redis://me:secret%@host", "write %25"},
      {"redis://host/3", "database 0"},
      {"redis://host?password=secret", "the options of a Redis URL are"},
      {"redis+sentinel://:secret@host", "name the Sentinels' primary"},
      {"redis://host?ca=file", "needs a rediss URL"},
      {"rediss://host?cert=file", "go together"},
      {"redis://host?replicas=-1", "not a whole number"},
      {"redis://host?lease=5", "not a duration"},
      {"redis://host?lease=5s", "grace is shorter"},
      {"redis://host?namespace={a}", "letters, digits"}};
  for (const auto& [url, cause] : cases) {
    const absl::Status status = ParseStoreUrl(url).status();
    EXPECT_FAILS(status, kInvalidArgument, cause) << url;
    EXPECT_THAT(status.ToString(), testing::Not(HasSubstr("secret")));
  }
}

}  // namespace
}  // namespace gcs::storage
