#include "storage/blob/transfer.h"

#include <sys/stat.h>

#include "base/status.h"
#include "storage/blob/open.h"
#include "tests/storage/blob/tree.h"

namespace gcs::blob {
namespace {

namespace fs = std::filesystem;

// A bucket with keys that no file system would take. An object whose content is "breaks" does.
class OddBucket final : public Store {
 public:
  explicit OddBucket(Tree objects) : objects_(std::move(objects)) {}

  absl::Status Get(const std::string& key, Sink sink) override {
    GCS_RETURN_IF_ERROR(sink(objects_.at(key)));
    return objects_.at(key) == "breaks" ? Unavailable("it broke") : absl::OkStatus();
  }
  absl::StatusOr<std::vector<Object>> List(const std::string& /*prefix*/) override {
    std::vector<Object> all;
    for (const auto& [key, content] : objects_) all.push_back({key, content.size()});
    return all;
  }
  absl::Status Put(const std::string&, Source, const PutOptions&) override { return kUnused; }
  absl::StatusOr<uint64_t> SizeOf(const std::string&) override { return kUnused; }
  absl::Status Delete(const std::string&) override { return kUnused; }

 private:
  const absl::Status kUnused = absl::UnimplementedError("it is only downloaded from");
  const Tree objects_;
};

class TransferTest : public testing::Test {
 protected:
  absl::Status Fetch(Tree objects) {
    OddBucket bucket(std::move(objects));
    return Download(bucket, Must(Url::Parse("s3://b/p")), root_.Path("target")).status();
  }
  Url FileUrl(const char* name) const { return Must(Url::Parse("file://" + root_.Path(name))); }

  const TempDir root_;
};

TEST_F(TransferTest, EveryKindOfMarkerBecomesAFolder) {
  Must(Fetch({{"p/", ""},
              {"p/a/", ""},
              {"p/a/f", "1"},
              {"p/b_$folder$", ""},
              {"p/c", ""},
              {"p/c/g", "2"}}));
  EXPECT_EQ(ReadTree(root_.Path("target")), (Tree{{"a/f", "1"}, {"b/", ""}, {"c/g", "2"}}));
}

TEST_F(TransferTest, DoubledSlashesAndDotsStayInside) {
  Must(Fetch({{"p//etc/a", "1"}, {"p/./b", "2"}}));
  EXPECT_EQ(ReadTree(root_.Path()), (Tree{{"target/b", "2"}, {"target/etc/a", "1"}}));
}

TEST_F(TransferTest, AKeyWithoutAPlaceStopsTheDownloadBeforeAnythingIsWritten) {
  for (const char* key : {"p/../out", "p/a/../../out", "p/..", "p/.", "elsewhere/a"}) {
    EXPECT_FAILS(Fetch({{"p/fine", "1"}, {key, "2"}}), kFailedPrecondition, key);
  }
  EXPECT_FAILS(Fetch({{"p/a", "1"}, {"p/a/b", "2"}}), kFailedPrecondition, "cannot both be");
  EXPECT_FAILS(Fetch({{"p/a/b", "1"}, {"p/a//b", "2"}}), kFailedPrecondition, "cannot both be");
  EXPECT_FAILS(Fetch({{"p/a/", "content"}}), kFailedPrecondition, "a folder's name");
  EXPECT_THAT(ReadTree(root_.Path()), IsEmpty());
}

TEST_F(TransferTest, ALinkInTheTargetIsNotWrittenThrough) {
  WriteTree(root_.Path(), {{"outside/f", "kept"}, {"target/", ""}});
  fs::create_symlink("../outside", root_.Path("target/folder"));
  fs::create_symlink("../outside/f", root_.Path("target/file"));
  EXPECT_FAILS(Fetch({{"p/folder/f", "new"}}), kFailedPrecondition, "symbolic link");
  EXPECT_OK(Fetch({{"p/file", "new"}}));
  EXPECT_EQ(ReadTree(root_.Path()), (Tree{{"outside/f", "kept"}, {"target/file", "new"}}));
}

TEST_F(TransferTest, ADownloadThatBreaksLeavesTheOldFileAndNoOther) {
  WriteTree(root_.Path(), {{"target/a", "old"}});
  EXPECT_FAILS(Fetch({{"p/a", "breaks"}, {"p/b", "breaks"}}), kUnavailable, "s3://b/p/");
  EXPECT_EQ(ReadTree(root_.Path()), (Tree{{"target/a", "old"}}));
}

TEST_F(TransferTest, AnUploadFollowsLinksAndNamesWhatItCannotRead) {
  WriteTree(root_.Path(), {{"real/f", "1"}, {"d/", ""}});
  fs::create_symlink("../real", root_.Path("d/link"));
  const auto store = Must(Open(FileUrl("out")));
  const auto upload = [&] { return Upload(root_.Path("d"), *store, FileUrl("out")); };
  Must(upload());
  EXPECT_EQ(ReadTree(root_.Path("out")), (Tree{{"link/f", "1"}}));
  for (const char* target : {"nowhere", "."}) {
    fs::create_symlink(target, root_.Path("d/bad"));
    EXPECT_THAT(std::string(upload().status().message()), HasSubstr("d/bad"));
    fs::remove(root_.Path("d/bad"));
  }
  mkfifo(root_.Path("d/pipe").c_str(), 0600);
  EXPECT_FAILS(upload(), kFailedPrecondition, "d/pipe is neither");
  EXPECT_FAILS(Upload(root_.Path("absent"), *store, FileUrl("out")), kNotFound, "absent");
}

TEST_F(TransferTest, DeletingAFolderSparesItsParentAndWhatItsLinksLeadTo) {
  WriteTree(root_.Path(), {{"real/f", "1"}, {"parent/d/sub/g", "2"}, {"parent/d/empty/", ""}});
  fs::create_symlink("../../real", root_.Path("parent/d/link"));
  fs::create_symlink("nowhere", root_.Path("parent/d/broken"));
  const auto remove = [&](const char* name) {
    return DeleteAll(*Must(Open(FileUrl(name))), FileUrl(name));
  };
  EXPECT_FAILS(remove("parent/d/link"), kFailedPrecondition, "symbolic link");
  EXPECT_FAILS(remove("parent/d/link/../sub"), kNotFound);
  Must(remove("parent/d"));
  EXPECT_EQ(ReadTree(root_.Path()), (Tree{{"parent/", ""}, {"real/f", "1"}}));
}

TEST_F(TransferTest, AReplacedFileKeepsItsModeAndAPipeIsNotReplaced) {
  WriteTree(root_.Path(), {{"target/a", "old"}, {"source", "new"}});
  fs::permissions(root_.Path("target/a"), fs::perms::owner_read);
  mkfifo(root_.Path("target/pipe").c_str(), 0600);
  fs::create_symlink("a", root_.Path("target/link"));
  const auto store = Must(Open(FileUrl("source")));
  Must(Download(*store, FileUrl("source"), root_.Path("target/link")));
  EXPECT_EQ(Must(ReadFile(root_.Path("target/a"))), "new");
  EXPECT_EQ(fs::status(root_.Path("target/a")).permissions(), fs::perms::owner_read);
  for (const char* name : {"target/pipe", "target/link"}) {
    EXPECT_FAILS(Upload(root_.Path("source"), *store, FileUrl(name)), kFailedPrecondition,
                 "in the way");
  }
}

TEST_F(TransferTest, APutOutlivesTheDeletionOfAllBesideIt) {
  const Url url = FileUrl("d");
  const auto store = Must(Open(url));
  Must(store->PutBytes(url.prefix() + "old", ""));
  const auto deleting = [&](absl::Span<char> /*buffer*/) {
    Must(store->Delete(url.prefix() + "old"));
    return size_t{0};
  };
  Must(store->Put(url.prefix() + "new", deleting, {}));
  EXPECT_EQ(ReadTree(root_.Path()), (Tree{{"d/new", ""}}));
}

TEST(UrlTest, AKeyIsTakenAsItIsWritten) {
  EXPECT_EQ(Must(Url::Parse("s3://b/a%20b?x=1//")).key, "a%20b?x=1");
  EXPECT_EQ(Must(Url::Parse("gs://b/")).ToString(), "gs://b");
  EXPECT_EQ(Must(Url::Parse("file://localhost/a/../b/")).ToString(), "file:///b");
  EXPECT_EQ(Must(Url::Parse("file://./a")).ToString(),
            "file://" + (fs::current_path() / "a").string());
  for (const char* text : {"/a", "gcs://b", "s3://", "s3:///a", "s3://key:secret@b", "file://"}) {
    EXPECT_FAILS(Url::Parse(text), kInvalidArgument) << text;
  }
}

}  // namespace
}  // namespace gcs::blob
