#include "storage/blob/aws/signature.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "storage/blob/http/digests.h"

namespace gcs::blob {

HttpRequest Sign(AwsRequest request, absl::string_view service, absl::string_view region,
                 const AwsCredentials& credentials, absl::Time now) {
  constexpr char kAlgorithm[] = "AWS4-HMAC-SHA256";
  const std::string time = absl::FormatTime("%Y%m%dT%H%M%SZ", now, absl::UTCTimeZone());
  const std::string body_hash = Sha256().Add(request.body).Hex();
  Fields& headers = request.headers;
  headers["host"] = request.endpoint.host;
  headers["x-amz-date"] = time;
  headers["x-amz-content-sha256"] = body_hash;
  if (!credentials.session_token.empty()) {
    headers["x-amz-security-token"] = credentials.session_token;
  }

  std::string lines;
  std::string names;
  for (const auto& [name, value] : headers) {
    absl::StrAppend(&lines, name, ":", value, "\n");
    absl::StrAppend(&names, names.empty() ? "" : ";", name);
  }
  const std::string path = PercentEncode(request.path, "/");
  const std::string query = EncodeQuery(request.query);
  const std::string canonical = absl::StrJoin(
      {request.method, request.endpoint.path + path, query, lines, names, body_hash}, "\n");

  const std::string day = time.substr(0, time.find('T'));
  const absl::string_view scope_parts[] = {day, region, service, "aws4_request"};
  const std::string scope = absl::StrJoin(scope_parts, "/");
  std::string key = "AWS4" + credentials.secret;
  for (const absl::string_view part : scope_parts) key = HmacSha256(key, part);
  const std::string signature = absl::BytesToHexString(HmacSha256(
      key, absl::StrCat(kAlgorithm, "\n", time, "\n", scope, "\n", Sha256().Add(canonical).Hex())));
  headers["authorization"] =
      absl::StrCat(kAlgorithm, " Credential=", credentials.key_id, "/", scope,
                   ", SignedHeaders=", names, ", Signature=", signature);
  return {request.method,
          absl::StrCat(request.endpoint.ToString(), path, query.empty() ? "" : "?", query),
          std::move(headers), request.body};
}

}  // namespace gcs::blob
