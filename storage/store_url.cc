#include "storage/store_url.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/bytes.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/quantities.h"
#include "base/status.h"

namespace gcs::storage {
namespace {

constexpr int kRedisPort = 6379;
constexpr int kSentinelPort = 26379;

using Halves = std::pair<absl::string_view, absl::string_view>;

absl::StatusOr<std::string> PercentDecode(absl::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      decoded.push_back(text[i]);
      continue;
    }
    const auto byte = FromPrintable(absl::StrCat("0x", text.substr(i + 1, 2)));
    if (!byte.ok() || byte->size() != 1) {
      return Invalid("a % in the URL is not followed by two hex digits; write %25");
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

absl::Status ParseTerm(absl::string_view name, const std::string& text, absl::Duration& span) {
  span = ParseSpan(text).value_or(absl::ZeroDuration());
  if (span >= absl::Milliseconds(100) && span <= absl::Minutes(10)) return absl::OkStatus();
  return Invalid("the option ", name, " is not a duration from 100ms to 10m");
}

// Null if `name` is not that of a TLS option.
std::string* TlsOption(absl::string_view name, RedisTls& tls) {
  if (name == "ca") return &tls.ca_file;
  if (name == "cert") return &tls.certificate;
  if (name == "key") return &tls.key;
  return name == "server-name" ? &tls.server_name : nullptr;
}

absl::Status SetOption(absl::string_view name, const std::string& value, RedisUrl& url) {
  RedisTls unused;
  if (name == "replicas") {
    if (!absl::SimpleAtoi(value, &url.replicas) || url.replicas < 0) {
      return Invalid("the option replicas is not a whole number");
    }
  } else if (name == "password-file") {
    url.password_file = value;
  } else if (name == "sentinel-password-file") {
    url.sentinel_password_file = value;
  } else if (std::string* option = TlsOption(name, url.tls ? *url.tls : unused)) {
    if (!url.tls) return Invalid("the option ", name, " needs a rediss URL");
    *option = value;
  } else {
    return Invalid(
        "the options of a Redis URL are namespace, password-file, sentinel-password-file, "
        "replicas, lease, grace, ca, cert, key and server-name");
  }
  return absl::OkStatus();
}

// Takes the options that every shared store has, and returns the others as they are written.
absl::StatusOr<std::vector<absl::string_view>> TakeSharedOptions(absl::string_view query,
                                                                 std::string& name_space,
                                                                 Timing& timing) {
  std::vector<absl::string_view> others;
  for (const absl::string_view option : absl::StrSplit(query, '&', absl::SkipEmpty())) {
    const auto [name, encoded] = Halves(absl::StrSplit(option, absl::MaxSplits('=', 1)));
    GCS_ASSIGN_OR_RETURN(const std::string value, PercentDecode(encoded));
    if (name == "lease" || name == "grace") {
      GCS_RETURN_IF_ERROR(ParseTerm(name, value, name == "lease" ? timing.lease : timing.grace));
    } else if (name != "namespace") {
      others.push_back(option);
    } else if (IsNamespace(value)) {
      name_space = value;
    } else {
      return Invalid("namespace ", Quoted(value), " is not 1 to 128 letters, digits and - _ . :");
    }
  }
  if (timing.grace < timing.lease) return Invalid("the grace is shorter than the lease");
  return others;
}

absl::Status ParseOptions(absl::string_view query, RedisUrl& url) {
  GCS_ASSIGN_OR_RETURN(const auto others, TakeSharedOptions(query, url.name_space, url.timing));
  for (const absl::string_view option : others) {
    const Halves halves = absl::StrSplit(option, absl::MaxSplits('=', 1));
    GCS_ASSIGN_OR_RETURN(const std::string value, PercentDecode(halves.second));
    GCS_RETURN_IF_ERROR(SetOption(halves.first, value, url));
  }
  if (url.tls && url.tls->certificate.empty() != url.tls->key.empty()) {
    return Invalid("the options cert and key go together");
  }
  return absl::OkStatus();
}

absl::StatusOr<StoreUrl> ParseRedis(absl::string_view rest, bool uses_tls, bool uses_sentinels) {
  RedisUrl url;
  if (uses_tls) url.tls = RedisTls{};
  if (const size_t at = rest.rfind('@'); at != rest.npos) {
    const Halves login = absl::StrSplit(rest.substr(0, at), absl::MaxSplits(':', 1));
    GCS_ASSIGN_OR_RETURN(url.user, PercentDecode(login.first));
    GCS_ASSIGN_OR_RETURN(url.password, PercentDecode(login.second));
    rest.remove_prefix(at + 1);
  }
  const auto [place, query] = Halves(absl::StrSplit(rest, absl::MaxSplits('?', 1)));
  const auto [addresses, path] = Halves(absl::StrSplit(place, absl::MaxSplits('/', 1)));
  for (const absl::string_view address : absl::StrSplit(addresses, ',')) {
    const auto parsed = HostPort::Parse(address, uses_sentinels ? kSentinelPort : kRedisPort);
    // It is not repeated, since it might be a login without its host.
    if (!parsed.ok()) return Invalid("an address in the URL is not HOST:PORT");
    url.addresses.push_back(*parsed);
  }
  if (uses_sentinels) {
    GCS_ASSIGN_OR_RETURN(url.primary_name, PercentDecode(path));
    if (path.empty())
      return Invalid("name the Sentinels' primary: redis+sentinel://HOST:PORT/NAME");
  } else if (!path.empty() && path != "0") {
    return Invalid("only Redis database 0 is used; keep stores apart with ?namespace=NAME");
  }
  GCS_RETURN_IF_ERROR(ParseOptions(query, url));
  return url;
}

// Whether it is hosts and a database. A part of a password that landed there would be shown.
bool IsPlace(absl::string_view place) {
  for (const absl::string_view host : absl::StrSplit(place.substr(0, place.find('/')), ',')) {
    const size_t colon = host.find_last_of(":]");
    if (colon != host.npos && !std::ranges::all_of(host.substr(colon + 1), absl::ascii_isdigit))
      return false;
  }
  return place.find_first_of("@&=") == place.npos;
}

// To libpq, the login ends at the first @, if that comes before any /.
absl::StatusOr<StoreUrl> ParsePostgres(absl::string_view rest) {
  const size_t mark = rest.find_first_of("@/");
  const size_t login_size = mark != rest.npos && rest[mark] == '@' ? mark + 1 : 0;
  const auto [place, query] =
      Halves(absl::StrSplit(rest.substr(login_size), absl::MaxSplits('?', 1)));
  if (!IsPlace(place)) {
    return Invalid(
        "write the URL as postgresql://USER:PASSWORD@HOST:PORT/DATABASE?OPTIONS, and in its login "
        "write @ as %40 and / as %2F");
  }
  PostgresUrl url{.place = std::string(place)};
  GCS_ASSIGN_OR_RETURN(const auto others, TakeSharedOptions(query, url.name_space, url.timing));
  url.for_libpq = absl::StrCat("postgresql://", rest.substr(0, login_size), place,
                               others.empty() ? "" : "?", absl::StrJoin(others, "&"));
  return url;
}

std::string NamespaceOption(const std::string& name_space) {
  return name_space == RedisUrl().name_space ? "" : "?namespace=" + name_space;
}

}  // namespace

std::string PostgresUrl::ToString() const {
  return absl::StrCat("postgresql://", place, NamespaceOption(name_space));
}

bool IsShared(const StoreUrl& url) {
  return std::holds_alternative<RedisUrl>(url) || std::holds_alternative<PostgresUrl>(url);
}

void RedisUrl::CompleteLogin(const std::string& other_password_file) {
  if (password_file.empty()) password_file = other_password_file;
  if (password.empty() && password_file.empty())
    password = GetEnvironment("GCS_REDIS_PASSWORD").value_or("");
}

void Complete(const StoreDefaults& defaults, StoreUrl& url) {
  if (auto* postgres = std::get_if<PostgresUrl>(&url))
    postgres->timing.doubts_empty_store = defaults.doubts_empty_store;
  auto* redis = std::get_if<RedisUrl>(&url);
  if (redis == nullptr) return;
  redis->CompleteLogin(defaults.redis_password_file);
  redis->timing.doubts_empty_store = defaults.doubts_empty_store;
  redis->imports_ray = GetEnvironment("GCS_IMPORT_RAY") == "1";
}

// Some programs take what stands before the @ for the password, so users may put one there.
std::string RedisUrl::ToString() const {
  const auto append = [](std::string* out, const HostPort& one) { *out += one.ToString(); };
  return absl::StrCat(tls ? "rediss" : "redis", primary_name.empty() ? "" : "+sentinel", "://",
                      absl::StrJoin(addresses, ",", append), primary_name.empty() ? "" : "/",
                      primary_name, NamespaceOption(name_space));
}

absl::StatusOr<RedisLogin> RedisUrl::Login() const {
  RedisLogin login{user.empty() ? "default" : user, password};
  if (!password.empty() || password_file.empty()) return login;
  absl::StatusOr<std::string> secret = ReadSecret(password_file);
  // The file may be in the middle of being replaced.
  if (!secret.ok()) return absl::UnauthenticatedError(secret.status().message());
  login.password = *std::move(secret);
  return login;
}

absl::StatusOr<RedisLogin> RedisUrl::SentinelLogin() const {
  if (sentinel_password_file.empty()) return Login();
  return RedisUrl{.password_file = sentinel_password_file}.Login();
}

absl::StatusOr<StoreUrl> ParseStoreUrl(absl::string_view text) {
  if (text == "memory:") return MemoryUrl{};
  if (absl::ConsumePrefix(&text, "disk:")) {
    if (text.empty()) return Invalid("disk: needs a directory, as in disk:./gcs-data");
    return DiskUrl{std::string(text)};
  }
  const auto [scheme, rest] = Halves(absl::StrSplit(text, absl::MaxSplits("://", 1)));
  if (scheme != text && (scheme == "postgresql" || scheme == "postgres"))
    return ParsePostgres(rest);
  absl::string_view base = scheme;
  const bool uses_sentinels = absl::ConsumeSuffix(&base, "+sentinel");
  if (scheme != text && (base == "redis" || base == "rediss")) {
    return ParseRedis(rest, base == "rediss", uses_sentinels);
  }
  const size_t colon = text.find(':');
  return Invalid("a store URL that starts with ",
                 Quoted(colon == text.npos ? text : text.substr(0, colon + 1)),
                 " is not supported; use ", kStoreUrlForms);
}

}  // namespace gcs::storage
