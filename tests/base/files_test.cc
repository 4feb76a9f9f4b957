#include "base/files.h"

#include "tests/support/matchers.h"
#include "tools/process/process.h"

namespace gcs {
namespace {

TEST(ReadSecretTest, GivesTheSameHoweverTheFileWasSaved) {
  const TempDir directory;
  for (const char* saved : {"s3 cret", "s3 cret\n", "s3 cret\r\n", "\xEF\xBB\xBFs3 cret\r\n\r\n"}) {
    Must(WriteFileSynced(directory.Path("secret"), saved));
    EXPECT_EQ(Must(ReadSecret(directory.Path("secret"))), "s3 cret");
  }
}

TEST(ReadSecretTest, NamesWhatIsWrong) {
  const TempDir directory;
  const std::string path = directory.Path("secret");
  EXPECT_FAILS(ReadSecret(path), kNotFound, path);
  Must(WriteFileSynced(path, "\n"));
  EXPECT_FAILS(ReadSecret(path), kInvalidArgument, "empty");
  Must(WriteFileSynced(path, std::string("\xFF\xFEp\0w\0", 6)));
  EXPECT_FAILS(ReadSecret(path), kInvalidArgument, "UTF-16");
}

}  // namespace
}  // namespace gcs
