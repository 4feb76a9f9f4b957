#include "base/bytes.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/check.h"
#include "base/compat.h"
#include "base/status.h"

namespace gcs {
namespace {

constexpr absl::string_view kHexPrefix = "0x";

bool HasControlCharacter(absl::string_view utf8) {
  unsigned char previous = 0;
  for (const unsigned char byte : utf8) {
    const bool c1_control = previous == 0xC2 && byte < 0xA0;
    if (absl::ascii_iscntrl(byte) || c1_control) return true;
    previous = byte;
  }
  return false;
}

}  // namespace

std::string BigEndian(uint64_t number) {
  std::string bytes(8, '\0');
  for (int i = 7; i >= 0; --i, number >>= 8) bytes[i] = static_cast<char>(number);
  return bytes;
}

uint64_t FromBigEndian(absl::string_view bytes) {
  GCS_CHECK(bytes.size() >= 8);
  uint64_t number = 0;
  for (const unsigned char byte : bytes.substr(0, 8)) number = number << 8 | byte;
  return number;
}

void AppendDelimited(absl::string_view bytes, std::string& out) {
  GCS_CHECK(bytes.size() <= UINT16_MAX);
  out.push_back(static_cast<char>(bytes.size() >> 8));
  out.push_back(static_cast<char>(bytes.size()));
  out.append(bytes.data(), bytes.size());
}

std::string Delimited(absl::string_view bytes) {
  std::string out;
  AppendDelimited(bytes, out);
  return out;
}

absl::string_view AfterDelimited(absl::string_view text) {
  return text.substr(
      2 + (static_cast<unsigned char>(text[0]) << 8 | static_cast<unsigned char>(text[1])));
}

bool IsUtf8(absl::string_view bytes) { return compat::IsUtf8(bytes); }

std::string Printable(absl::string_view bytes) {
  const bool is_text = IsUtf8(bytes) && !HasControlCharacter(bytes);
  if (is_text && !absl::StartsWith(bytes, kHexPrefix)) return std::string(bytes);
  return absl::StrCat(kHexPrefix, absl::BytesToHexString(bytes));
}

absl::StatusOr<std::string> FromPrintable(absl::string_view text) {
  absl::string_view digits = text;
  if (!absl::ConsumePrefix(&digits, kHexPrefix)) return std::string(text);
  if (digits.size() % 2 != 0 || !std::ranges::all_of(digits, absl::ascii_isxdigit)) {
    return Invalid("'", absl::CHexEscape(text),
                   "' starts with 0x but does not go on with pairs of hex digits");
  }
  return compat::HexToBytes(digits);
}

std::string Quoted(absl::string_view bytes) {
  constexpr size_t kShown = 64;
  return absl::StrCat("'", Printable(bytes.substr(0, kShown)),
                      bytes.size() > kShown ? "...'" : "'");
}

}  // namespace gcs
