#include "server/access/identity_file.h"

#include <nlohmann/json.hpp>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/bytes.h"
#include "base/quantities.h"
#include "base/status.h"
#include "net/token.h"

namespace gcs::access {
namespace {

using Json = nlohmann::json;
using Texts = std::vector<std::string>;

absl::StatusOr<Json> Parse(const std::string& text) {
  // Of two fields with one name, the library would silently keep the last.
  std::vector<std::set<std::string>> open_objects;
  std::optional<std::string> repeated;
  const auto note = [&](int /*depth*/, Json::parse_event_t event, const Json& parsed) {
    if (event == Json::parse_event_t::object_start) open_objects.emplace_back();
    if (event == Json::parse_event_t::object_end) open_objects.pop_back();
    if (event == Json::parse_event_t::key && !open_objects.back().insert(parsed).second)
      repeated = parsed;
    return true;
  };
  try {
    Json json = Json::parse(text, note, /*allow_exceptions=*/true, /*ignore_comments=*/true);
    if (repeated) return Invalid(Quoted(*repeated), " is there twice");
    return json;
  } catch (const Json::parse_error& error) {
    // Its own message would quote the text.
    const absl::string_view before = absl::string_view(text).substr(0, error.byte - 1);
    return Invalid("it is not JSON, from line ", 1 + std::ranges::count(before, '\n'));
  } catch (const Json::out_of_range&) {
    return Invalid("a number in it is too large");
  }
}

absl::Status CheckFields(const Json& object, std::initializer_list<absl::string_view> known) {
  if (!object.is_object()) return Invalid("write an object with ", absl::StrJoin(known, ", "));
  for (const auto& field : object.items()) {
    if (std::ranges::count(known, field.key()) == 0) {
      return Invalid("there is no field ", Quoted(field.key()), "; use ",
                     absl::StrJoin(known, ", "));
    }
  }
  return absl::OkStatus();
}

// One text stands for a list of one.
absl::StatusOr<Texts> ReadTexts(const Json& object, const char* field) {
  const Json value = object.value(field, Json::array());
  if (value.is_string()) return Texts{value};
  if (value.is_array() && std::ranges::all_of(value, &Json::is_string)) return value.get<Texts>();
  return Invalid(field, " is not a list of strings");
}

absl::StatusOr<Kinds> ReadKinds(const Json& right, const char* field) {
  GCS_ASSIGN_OR_RETURN(const Texts names, ReadTexts(right, field));
  Kinds kinds;
  for (const std::string& name : names) {
    const auto* const known = std::ranges::find(kKindNames, name);
    if (name != "*" && known == std::end(kKindNames)) {
      return Invalid(Quoted(name), " is no kind of record; use * or ",
                     absl::StrJoin(kKindNames, ", "));
    }
    name == "*" ? kinds.set() : kinds.set(known - kKindNames);
  }
  return kinds;
}

absl::Status AddRights(const Json& right, Identity& identity) {
  GCS_RETURN_IF_ERROR(CheckFields(right, {"namespaces", "read", "write"}));
  GCS_ASSIGN_OR_RETURN(const Texts namespaces, ReadTexts(right, "namespaces"));
  GCS_ASSIGN_OR_RETURN(const Kinds reads, ReadKinds(right, "read"));
  GCS_ASSIGN_OR_RETURN(const Kinds writes, ReadKinds(right, "write"));
  if (namespaces.empty() || (reads | writes).none())
    return Invalid("a right needs namespaces, and read or write");
  for (absl::string_view text : namespaces) {
    const bool is_prefix = absl::ConsumeSuffix(&text, "*");
    if (absl::StrContains(text, '*'))
      return Invalid("a * can only end a namespace, unlike in ", Quoted(text));
    identity.rights.push_back({{std::string(text), is_prefix}, reads | writes, writes});
  }
  return absl::OkStatus();
}

absl::Status AddIdentity(const std::string& name, const Json& entry,
                         std::map<std::string, Identity>& by_token) {
  if (name.empty() || Printable(name) != name) return Invalid("its name is not text");
  GCS_RETURN_IF_ERROR(CheckFields(entry, {"tokens", "rights", "quota"}));
  Identity identity{name};
  if (entry.contains("quota")) {
    const Json& quota = entry["quota"];
    identity.quota =
        ParseBytes(quota.is_string() ? quota.get<std::string>() : quota.dump()).value_or(0);
    if (identity.quota == 0) return Invalid("its quota is not a size, such as \"512MiB\"");
  }
  if (!entry.contains("rights") || !entry["rights"].is_array())
    return Invalid("it needs a list of rights");
  for (const Json& right : entry["rights"]) GCS_RETURN_IF_ERROR(AddRights(right, identity));
  if (!entry.contains("tokens")) return Invalid("it needs a list of tokens");
  GCS_ASSIGN_OR_RETURN(Texts tokens, ReadTexts(entry, "tokens"));
  for (std::string& token : tokens) {
    absl::StripAsciiWhitespace(&token);
    GCS_RETURN_IF_ERROR(token.empty() ? Invalid("a token is empty") : CheckToken(token));
    const Identity& holder = by_token.emplace(token, identity).first->second;
    if (holder.name != name) return Invalid("it has a token of ", Quoted(holder.name));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::map<std::string, Identity>> ParseIdentities(const std::string& text) {
  GCS_ASSIGN_OR_RETURN(const Json file, Parse(text));
  if (!file.is_object()) return Invalid("write an object with a field for each identity");
  std::map<std::string, Identity> by_token;
  for (const auto& entry : file.items()) {
    GCS_RETURN_IF_ERROR(Within("identity " + Quoted(entry.key()),
                               AddIdentity(entry.key(), entry.value(), by_token)));
  }
  return by_token;
}

}  // namespace gcs::access
