#pragma once

#include <map>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/terminal_text.h"
#include "proto/enums.h"

// Parts of sentences.
namespace gcs::explain {

// Such as "3 alive, 1 dead".
template <typename Enum>
std::string Counted(const std::map<Enum, uint64_t>& counts) {
  return absl::StrJoin(counts, ", ", [](std::string* out, const auto& count) {
    absl::StrAppend(out, count.second, " ", Words(count.first));
  });
}

// Ends a sentence.
inline std::string With(absl::string_view detail) {
  if (detail.empty()) return ".";
  return absl::StrCat(": ", absl::StripTrailingAsciiWhitespace(WithoutColours(detail)));
}

}  // namespace gcs::explain
