#include "base/bytes.h"

#include "base/random.h"
#include "tests/support/matchers.h"

namespace gcs {
namespace {

TEST(BytesTest, TextIsShownAsItIsAndAnythingElseAsHex) {
  EXPECT_EQ(Printable("node-1 é"), "node-1 é");
  EXPECT_EQ(Printable(std::string("\1\0", 2)), "0x0100");
  EXPECT_EQ(Printable("\x1b[2J"), "0x1b5b324a");
  EXPECT_EQ(Printable("\xc2\x9b"), "0xc29b");
  EXPECT_EQ(Printable("\xff"), "0xff");
  EXPECT_EQ(Printable("0x41"), "0x30783431");
}

TEST(BytesTest, EveryPrintedFormReadsBack) {
  Random random(1);
  for (int i = 0; i < 2000; ++i) {
    const std::string bytes = (i % 2 == 0 ? "0x" : "") + random.Bytes(random.Below(4));
    EXPECT_EQ(Must(FromPrintable(Printable(bytes))), bytes);
  }
  EXPECT_FAILS(FromPrintable("0xabc"), kInvalidArgument, "pairs of hex digits");
  EXPECT_FAILS(FromPrintable("0xzz"), kInvalidArgument, "pairs of hex digits");
}

TEST(BytesTest, BigEndianNumbersSortAsNumbers) {
  EXPECT_LT(BigEndian(255), BigEndian(256));
  EXPECT_LT(BigEndian(127), BigEndian(128));
  EXPECT_EQ(FromBigEndian(BigEndian(UINT64_MAX - 5)), UINT64_MAX - 5);
}

}  // namespace
}  // namespace gcs
