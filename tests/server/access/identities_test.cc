#include "server/access/identities.h"

#include "base/files.h"
#include "server/access/identity_file.h"
#include "tests/support/matchers.h"
#include "tools/process/servers.h"

namespace gcs {
namespace {

using access::Identities;

std::string Team(const std::string& tokens, const std::string& more = "") {
  return R"({"team": {"tokens": [)" + tokens +
         R"(], "rights": [{"namespaces": "a*", "write": "keys"}])" + more + "}}";
}

TEST(IdentitiesTest, AFileGivesTheSameHoweverItWasSaved) {
  const TempDir directory;
  const std::string path = directory.Path("identities");
  const auto plain = Must(access::ParseIdentities(Team(R"("t")", R"(, "quota": 1024)"))).at("t");
  for (const std::string& text :
       {"\xEF\xBB\xBF// Ours.\r\n" + Team(R"(" t ")", R"(, "quota": "1KiB")") + "\r\n",
        Team(R"("t", "t")", R"(, "quota": "1 Ki")")}) {
    Must(WriteFileSynced(path, text));
    EXPECT_EQ(Must(Identities::Load(path))->Find("Bearer t")->identity, plain);
  }
}

TEST(IdentitiesTest, EachMistakeIsNamedWithoutAToken) {
  const std::pair<std::string, const char*> cases[] = {
      {"{\n\"team\": {\"tokens\": [\"secret", "not JSON, from line 2"},
      {"", "not JSON, from line 1"},
      {"[]", "a field for each identity"},
      {Team(R"("secret")", R"(, "qouta": 1)"), "identity 'team': there is no field 'qouta'"},
      {Team(R"("secret")", R"(, "quota": "much")"), "not a size"},
      {Team(R"("secret")", R"(, "tokens": [])"), "'tokens' is there twice"},
      {Team("1"), "tokens is not a list of strings"},
      {Team(R"(" ")"), "a token is empty"},
      {R"({"a": {"tokens": "secret"}})", "a list of rights"},
      {R"({"a": {"tokens": "secret", "rights": [{"read": "*"}]}})", "needs namespaces"},
      {R"({"a": {"tokens": "secret", "rights": [{"namespaces": "*", "read": "kv"}]}})",
       "'kv' is no kind"},
      {R"({"a": {"tokens": "secret", "rights": [{"namespaces": "*-x", "read": "*"}]}})",
       "can only end"},
      {R"({"a": {"tokens": "secret", "rights": []}, "b": {"tokens": "secret", "rights": []}})",
       "a token of 'a'"}};
  for (const auto& [text, message] : cases) {
    const absl::Status status = access::ParseIdentities(text).status();
    EXPECT_FAILS(status, kInvalidArgument, message);
    EXPECT_THAT(status.ToString(), testing::Not(HasSubstr("secret")));
  }
}

TEST(IdentitiesTest, AReloadRetiresOnlyWhatHasChangedAndABadFileNothing) {
  const TempDir directory;
  const std::string path = directory.Path("identities");
  Must(WriteFileSynced(path, Team(R"("old")")));
  const auto identities = Must(Identities::Load(path));
  const auto change_to = [&](const std::string& text) {
    Must(WriteFileSynced(path, text));
    identities->Reload();
  };
  const auto old = identities->Find("Bearer old");
  EXPECT_EQ(identities->Find("Bearer new"), nullptr);
  change_to(Team(R"("old", "new")"));
  change_to("{");
  const auto added = identities->Find("Bearer new");
  EXPECT_FALSE(old->is_retired);
  change_to(Team(R"("new")"));
  EXPECT_TRUE(old->is_retired);
  EXPECT_FALSE(added->is_retired);
  EXPECT_EQ(identities->Find("Bearer old"), nullptr);
  change_to(Team(R"("new")", R"(, "quota": 1)"));
  EXPECT_TRUE(added->is_retired);
  EXPECT_EQ(identities->Find("Bearer new")->identity.quota, 1);
}

}  // namespace
}  // namespace gcs
