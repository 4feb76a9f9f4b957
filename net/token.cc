#include "net/token.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "base/files.h"
#include "base/status.h"

namespace gcs {
namespace {

constexpr char kScheme[] = "Bearer ";

}  // namespace

std::string Bearer(absl::string_view token) { return absl::StrCat(kScheme, token); }

absl::StatusOr<std::string> ReadToken(const std::string& path) {
  GCS_ASSIGN_OR_RETURN(std::string token, ReadSecret(path));
  absl::StripAsciiWhitespace(&token);
  if (token.empty()) return Invalid("the first line of ", path, " is blank");
  GCS_RETURN_IF_ERROR(Within(path, CheckToken(token)));
  return token;
}

absl::Status CheckToken(absl::string_view token) {
  if (std::ranges::all_of(token, absl::ascii_isprint)) return absl::OkStatus();
  return Invalid("the token is not one line of printable ASCII");
}

bool PresentsToken(absl::string_view authorization, absl::string_view token) {
  if (!absl::ConsumePrefix(&authorization, kScheme) || token.empty()) return false;
  volatile size_t difference = authorization.size() ^ token.size();
  for (size_t i = 0; i < authorization.size(); ++i) {
    difference =
        difference | static_cast<unsigned char>(authorization[i] ^ token[i % token.size()]);
  }
  return difference == 0;
}

}  // namespace gcs
