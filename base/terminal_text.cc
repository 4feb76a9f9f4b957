#include "base/terminal_text.h"

#include <bit>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "base/bytes.h"

namespace gcs {
namespace {

bool IsControl(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string EscapeControls(absl::string_view text, absl::string_view kept) {
  std::string escaped;
  while (!text.empty()) {
    const auto first = static_cast<unsigned char>(text[0]);
    const int ones = std::countl_one(first);
    const absl::string_view character = text.substr(0, std::max(ones, 1));
    if (ones > 0 && !IsUtf8(character)) {
      absl::StrAppendFormat(&escaped, "\\x%02x", first);
      text.remove_prefix(1);
      continue;
    }
    char32_t code = first & 0x7FU >> ones;
    for (const unsigned char next : character.substr(1)) code = code << 6 | (next & 0x3FU);
    if (!IsControl(code) || absl::StrContains(kept, character)) {
      escaped.append(character.data(), character.size());
    } else if (code == '\n') {
      escaped += "\\n";
    } else {
      absl::StrAppendFormat(&escaped, "\\u%04x", uint32_t{code});
    }
    text.remove_prefix(character.size());
  }
  return escaped;
}

}  // namespace gcs
