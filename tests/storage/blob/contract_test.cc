// What every blob store does. It runs on a folder, or under the URL in GCS_TEST_BLOB_URL.

#include "base/environment.h"
#include "base/limits.h"
#include "base/random.h"
#include "base/status.h"
#include "storage/blob/open.h"
#include "storage/blob/transfer.h"
#include "tests/storage/blob/tree.h"

namespace gcs::blob {
namespace {

class BlobTest : public testing::Test {
 protected:
  BlobTest()
      : url_(Must(Url::Parse(absl::StrCat(
            GetEnvironment("GCS_TEST_BLOB_URL").value_or("file://" + remote_.Path("blobs")),
            "/gcs-test-", Random::FromEntropy().Next())))),
        store_(Must(Open(url_))) {}

  void TearDown() override {
    if (!Must(store_->List(url_.prefix())).empty()) EXPECT_OK(DeleteAll(*store_, url_));
    EXPECT_THAT(Must(ListAll(*store_, url_)), IsEmpty());
  }

  std::string Key(const std::string& name) const { return url_.prefix() + name; }
  Url At(const std::string& name) const { return Must(Url::Parse(url_.ToString() + "/" + name)); }
  void Put(const std::string& name, const std::string& content = "x") {
    Must(store_->PutBytes(Key(name), content));
  }

  std::vector<std::string> Names(const std::string& prefix = "") {
    std::vector<std::string> names;
    for (const Object& object : Must(store_->List(Key(prefix)))) {
      names.push_back(object.key.substr(url_.prefix().size()));
    }
    return names;
  }

  Tree Downloaded(const std::string& name) {
    const TempDir target;
    Must(Download(*store_, At(name), target.Path("new/folder")));
    return ReadTree(target.Path("new/folder"));
  }

  const TempDir remote_;
  const TempDir local_;
  const Url url_;
  const std::unique_ptr<Store> store_;
};

TEST_F(BlobTest, AnObjectIsPutReplacedAndDeleted) {
  for (const std::string& content :
       {std::string("first"), std::string(), std::string("\0\xff", 2)}) {
    Put("a", content);
    EXPECT_EQ(Must(store_->GetBytes(Key("a"))), content);
    EXPECT_THAT(Must(store_->List(Key(""))), ElementsAre(Object{Key("a"), content.size()}));
    EXPECT_EQ(Must(store_->SizeOf(Key("a"))), content.size());
  }
  EXPECT_OK(store_->Delete(Key("a")));
  EXPECT_OK(store_->Delete(Key("a")));
  EXPECT_FAILS(store_->GetBytes(Key("a")), kNotFound);
  EXPECT_FAILS(store_->SizeOf(Key("a")), kNotFound);
}

TEST_F(BlobTest, AStreamOfUnknownSizeArrivesWholeAroundThePartSize) {
  const std::string content = Random(1).Bytes(16 * kMiB + 1);
  for (const size_t size : {8 * kMiB - 1, 8 * kMiB, 16 * kMiB + 1}) {
    absl::string_view rest(content.data(), size);
    const auto trickle = [&](absl::Span<char> buffer) {
      const size_t count = rest.copy(buffer.data(), std::min<size_t>(buffer.size(), 99'991));
      rest.remove_prefix(count);
      return count;
    };
    Must(store_->Put(Key("a"), trickle, {}));
    EXPECT_TRUE(Must(store_->GetBytes(Key("a"))) == content.substr(0, size)) << size;
  }
}

TEST_F(BlobTest, CreateOnlyLeavesWhatIsThere) {
  EXPECT_OK(store_->PutBytes(Key("a"), "first", {.create_only = true}));
  EXPECT_FAILS(store_->PutBytes(Key("a"), "first", {.create_only = true}), kAlreadyExists);
  EXPECT_FAILS(store_->PutBytes(Key("a"), std::string(9 * kMiB, 'x'), {.create_only = true}),
               kAlreadyExists);
  EXPECT_EQ(Must(store_->GetBytes(Key("a"))), "first");
}

TEST_F(BlobTest, TheErrorOfASourceOrSinkIsReturnedAndChangesNothing) {
  Put("a", "old");
  for (size_t left : {size_t{1}, 9 * kMiB}) {
    const auto breaking = [&](absl::Span<char> buffer) -> absl::StatusOr<size_t> {
      if (left == 0) return NotFound("the source broke");
      const size_t count = std::min(left, buffer.size());
      left -= count;
      return count;
    };
    EXPECT_FAILS(store_->Put(Key("a"), breaking, {}), kNotFound, "the source broke");
  }
  int calls = 0;
  const auto full = [&](absl::string_view) { return ++calls, Unavailable("the sink is full"); };
  EXPECT_FAILS(store_->Get(Key("a"), full), kUnavailable, "the sink is full");
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(Must(store_->GetBytes(Key("a"))), "old");
  EXPECT_THAT(Names(), ElementsAre("a"));
}

TEST_F(BlobTest, AListingGoesByPrefixInTheOrderOfTheKeys) {
  for (const char* name : {"run10/a", "run1/b/c", "run1/a", "run1.txt", "other"}) Put(name);
  EXPECT_THAT(Names("run1"), ElementsAre("run1.txt", "run1/a", "run1/b/c", "run10/a"));
  EXPECT_THAT(Names("run1/"), ElementsAre("run1/a", "run1/b/c"));
  EXPECT_THAT(Names("absent/"), IsEmpty());
  EXPECT_THAT(Names("other/"), IsEmpty());
}

TEST_F(BlobTest, AFoldersContentsGoUnderTheUrlHoweverItIsWrittenAndWhateverIsThere) {
  const Tree tree = {{"a", "1"}, {"empty", ""}, {"sub/b", "2"}};
  WriteTree(local_.Path("d"), tree);
  for (const char* path : {"d", "d/", "d/.", "d//"}) {
    for (const char* name : {"out", "out/", "out//"}) {
      EXPECT_EQ(Must(Upload(local_.Path(path), *store_, At(name))).bytes, 2);
      EXPECT_THAT(Names(), ElementsAre("out/a", "out/empty", "out/sub/b"));
      EXPECT_EQ(Downloaded(name), tree);
    }
  }
}

TEST_F(BlobTest, AUrlNeverStandsForOneThatOnlyStartsTheSame) {
  for (const char* name : {"run1/a", "run10/b", "run1.txt"}) Put(name);
  EXPECT_EQ(Downloaded("run1"), (Tree{{"a", "x"}}));
  EXPECT_EQ(Must(DeleteAll(*store_, At("run1"))).objects, 1);
  EXPECT_THAT(Names(), ElementsAre("run1.txt", "run10/b"));
  EXPECT_FAILS(Download(*store_, At("run1"), local_.Path("d")), kNotFound, "nothing at");
  EXPECT_FAILS(DeleteAll(*store_, At("run1")), kNotFound);
  EXPECT_THAT(ReadTree(local_.Path()), IsEmpty());
}

TEST_F(BlobTest, AFileIsOneObject) {
  WriteTree(local_.Path(), {{"f", "1"}, {"into/", ""}});
  Must(Upload(local_.Path("f"), *store_, At("g")));
  Must(Upload(local_.Path("f"), *store_, At("under/")));
  EXPECT_THAT(Names(), ElementsAre("g", "under/f"));
  for (const char* path : {"h", "into", "new/"})
    Must(Download(*store_, At("g"), local_.Path(path)));
  EXPECT_EQ(ReadTree(local_.Path()),
            (Tree{{"f", "1"}, {"h", "1"}, {"into/g", "1"}, {"new/g", "1"}}));
}

TEST_F(BlobTest, OddNamesComeBack) {
  Tree tree;
  for (const std::string name :
       {"a b", " edge ", "a+b", "a=b", "100%", "%41", "a*b", "12:30", "a&b<c>", "why?#",
        "it's \"so\"", "größe", "日本語", "..a", "a~b,c;d@e"}) {
    tree[absl::StrCat(name, "/", name)] = name;
  }
  WriteTree(local_.Path(), tree);
  Must(Upload(local_.Path(), *store_, At("a b+c=%*:é")));
  EXPECT_EQ(Downloaded("a b+c=%*:é"), tree);
}

TEST_F(BlobTest, EmptyFoldersComeBack) {
  const Tree tree = {{"a", "1"}, {"logs/", ""}, {"x/y/", ""}};
  WriteTree(local_.Path(), tree);
  Must(Upload(local_.Path(), *store_, At("out")));
  EXPECT_EQ(Downloaded("out"), tree);
}

TEST_F(BlobTest, MoreThanAThousandObjects) {
  Tree tree;
  for (int i = 0; i < 1005; ++i) tree[absl::StrCat(i % 7, "/", i)] = absl::StrCat(i);
  WriteTree(local_.Path(), tree);
  Amount last;
  Must(Upload(local_.Path(), *store_, At("out"), [&](auto done, auto /*total*/) { last = done; }));
  EXPECT_EQ(last.objects, tree.size());
  EXPECT_EQ(Downloaded("out"), tree);
}

}  // namespace
}  // namespace gcs::blob
