#include "base/terminal_text.h"

#include <bit>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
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

std::string WithoutColours(absl::string_view text) {
  constexpr absl::string_view kStart = "\x1b[";
  std::string plain;
  for (size_t start = 0; (start = text.find(kStart)) != text.npos;) {
    const size_t end = text.find_first_not_of("0123456789;", start + kStart.size());
    const bool is_colour = end != text.npos && text[end] == 'm';
    plain.append(text.data(), is_colour ? start : start + 1);
    text.remove_prefix(is_colour ? end + 1 : start + 1);
  }
  return plain.append(text.data(), text.size());
}

std::string Abridged(absl::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  const auto start_of_character = [&](size_t at) {
    while (at > 0 && (text[at] & 0xC0) == 0x80) --at;
    return at;
  };
  const size_t head = max_bytes / 3;
  return absl::StrCat(text.substr(0, start_of_character(head)), " … ",
                      text.substr(start_of_character(text.size() - (max_bytes - head))));
}

}  // namespace gcs
