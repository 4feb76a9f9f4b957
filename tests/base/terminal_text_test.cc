#include "base/terminal_text.h"

#include <gtest/gtest.h>

namespace gcs {
namespace {

TEST(EscapeControlsTest, TextOfAnyScriptStays) {
  EXPECT_EQ(EscapeControls("naïve 東京 🙂"), "naïve 東京 🙂");
}

TEST(EscapeControlsTest, WhatCouldCommandATerminalIsSpeltOut) {
  EXPECT_EQ(EscapeControls("\x1b[2J\x7f\u009b\n"), "\\u001b[2J\\u007f\\u009b\\n");
  EXPECT_EQ(EscapeControls("a\xe2\x80\xae\xe2\x80\xac"), "a\\u202e\\u202c");
  EXPECT_EQ(EscapeControls("a\tb\r\n", "\n\t"), "a\tb\\u000d\n");
}

TEST(EscapeControlsTest, BytesThatAreNoUtf8AreSpeltOutOneByOne) {
  EXPECT_EQ(EscapeControls("\x9b\xff\xe6\x9d"), "\\x9b\\xff\\xe6\\x9d");
  EXPECT_EQ(EscapeControls("\xc2\x1b"), "\\xc2\\u001b");
}

}  // namespace
}  // namespace gcs
