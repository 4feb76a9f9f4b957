#include "storage/store_url.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/bytes.h"
#include "base/status.h"

namespace gcs::storage {
namespace {

constexpr int kRedisPort = 6379;

absl::StatusOr<std::string> PercentDecode(absl::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      decoded.push_back(text[i]);
      continue;
    }
    const auto byte = FromPrintable(absl::StrCat("0x", text.substr(i + 1, 2)));
    if (!byte.ok() || byte->size() != 1) {
      return Invalid("a % in the user or password is not followed by two hex digits; write %25");
    }
    decoded += *byte;
    i += 2;
  }
  return decoded;
}

// Braces would break the hash tag, and wildcards the patterns that find a namespace's keys.
bool IsNamespace(absl::string_view name) {
  return !name.empty() && name.size() <= 128 && std::ranges::all_of(name, [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("-_.:", c);
  });
}

absl::StatusOr<StoreUrl> ParseRedis(absl::string_view rest) {
  using Halves = std::pair<absl::string_view, absl::string_view>;
  RedisUrl url;
  if (const size_t at = rest.rfind('@'); at != rest.npos) {
    const Halves login = absl::StrSplit(rest.substr(0, at), absl::MaxSplits(':', 1));
    GCS_ASSIGN_OR_RETURN(url.user, PercentDecode(login.first));
    GCS_ASSIGN_OR_RETURN(url.password, PercentDecode(login.second));
    rest.remove_prefix(at + 1);
  }
  auto [place, query] = Halves(absl::StrSplit(rest, absl::MaxSplits('?', 1)));
  const auto [address, database] = Halves(absl::StrSplit(place, absl::MaxSplits('/', 1)));
  GCS_ASSIGN_OR_RETURN(url.address, HostPort::Parse(address, kRedisPort));
  if (!database.empty() && database != "0") {
    return Invalid("only Redis database 0 is used; keep stores apart with ?namespace=NAME");
  }
  if (query.empty()) return url;
  if (!absl::ConsumePrefix(&query, "namespace=") || absl::StrContains(query, '&')) {
    return Invalid("the only option of a redis:// URL is ?namespace=NAME");
  }
  if (!IsNamespace(query)) {
    return Invalid("namespace ", Quoted(query), " is not 1 to 128 letters, digits and - _ . :");
  }
  url.name_space = std::string(query);
  return url;
}

}  // namespace

std::string RedisUrl::ToString() const {
  return absl::StrCat(tls ? "rediss://" : "redis://", user, user.empty() ? "" : "@",
                      address.ToString(),
                      name_space == RedisUrl().name_space ? "" : "?namespace=" + name_space);
}

absl::StatusOr<StoreUrl> ParseStoreUrl(absl::string_view text) {
  if (text == "memory:") return MemoryUrl{};
  if (absl::ConsumePrefix(&text, "disk:")) {
    if (text.empty()) return Invalid("disk: needs a directory, as in disk:./gcs-data");
    return DiskUrl{std::string(text)};
  }
  if (absl::ConsumePrefix(&text, "redis://")) return ParseRedis(text);
  const size_t colon = text.find(':');
  return Invalid("a store URL that starts with ",
                 Quoted(colon == text.npos ? text : text.substr(0, colon + 1)),
                 " is not supported; use memory:, disk:DIRECTORY or redis://HOST:PORT");
}

}  // namespace gcs::storage
