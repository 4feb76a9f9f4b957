#include "storage/blob/http/http.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/bytes.h"
#include "base/check.h"
#include "base/compat.h"
#include "base/host_certificates.h"
#include "base/limits.h"
#include "base/status.h"
#include "base/version.h"

namespace gcs::blob {
namespace {

constexpr size_t kMaxBodyBytes = 32 * kMiB;
constexpr size_t kMaxDetailBytes = 400;

// One request's response, as libcurl hands it over.
struct Exchange {
  static size_t OnHeader(char* data, size_t /*one*/, size_t size, void* self) {
    HttpResponse& response = static_cast<Exchange*>(self)->response;
    const absl::string_view line(data, size);
    const bool is_first = absl::StartsWith(line, "HTTP/");
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(line, absl::MaxSplits(is_first ? ' ' : ':', 1));
    if (is_first) {
      response = {};
      return absl::SimpleAtoi(parts.second.substr(0, 3), &response.code) ? size : 0;
    }
    std::string& value = response.headers[absl::AsciiStrToLower(parts.first)];
    absl::StrAppend(&value, value.empty() ? "" : ",", absl::StripAsciiWhitespace(parts.second));
    return size;
  }

  static size_t OnBody(char* data, size_t /*one*/, size_t size, void* self) {
    auto& [options, sink, response, failure] = *static_cast<Exchange*>(self);
    if (sink && response.ok()) {
      failure = sink(response, {data, size});
    } else if (response.body.append(data, size).size() > kMaxBodyBytes) {
      failure = Exhausted("the reply has more than ", kMaxBodyBytes, " bytes");
    }
    return failure.ok() ? size : CURL_WRITEFUNC_ERROR;
  }

  static int OnProgress(void* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    return static_cast<Exchange*>(self)->options.is_cancelled() ? 1 : 0;
  }

  const Options& options;
  const Http::BodySink& sink;
  HttpResponse response{};
  absl::Status failure{};
};

using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

absl::StatusOr<HeaderList> ToList(Fields headers) {
  // An empty value leaves out one that libcurl would add.
  headers.insert({{"expect", ""}, {"content-type", ""}});
  HeaderList list(nullptr, curl_slist_free_all);
  for (const auto& [name, value] : headers) {
    if (std::ranges::any_of(value, absl::ascii_iscntrl)) {
      return Invalid("the value for the header ", name, " has a control character");
    }
    list.reset(curl_slist_append(list.release(), absl::StrCat(name, ": ", value).c_str()));
  }
  return list;
}

void SetRequest(CURL* handle, const HttpRequest& request) {
  curl_easy_setopt(handle, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
  curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  curl_easy_setopt(handle, CURLOPT_USERAGENT, absl::StrCat("gcs/", kVersion).c_str());
  curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (request.method == "HEAD") curl_easy_setopt(handle, CURLOPT_NOBODY, 1L);
  if (request.method == "PUT" || request.method == "POST") {
    const auto size = static_cast<curl_off_t>(request.body.size());
    curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, size);
    curl_easy_setopt(handle, CURLOPT_POSTFIELDS, size == 0 ? "" : request.body.data());
  }
  if (request.is_nearby) curl_easy_setopt(handle, CURLOPT_NOPROXY, "*");
  curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, request.is_nearby ? 2L : 10L);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, request.is_nearby ? 10L : 60L);
  curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, static_cast<long>(256 * kKiB));
  curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle, CURLOPT_TIMEOUT,
                   request.is_last_word ? 3L : long{absl::ToInt64Seconds(request.timeout)});
  curl_easy_setopt(handle, CURLOPT_NOPROGRESS, request.is_last_word ? 1L : 0L);
}

void SetExchange(CURL* handle, Exchange& exchange) {
  curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, Exchange::OnHeader);
  curl_easy_setopt(handle, CURLOPT_HEADERDATA, &exchange);
  curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, Exchange::OnBody);
  curl_easy_setopt(handle, CURLOPT_WRITEDATA, &exchange);
  curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, Exchange::OnProgress);
  curl_easy_setopt(handle, CURLOPT_XFERINFODATA, &exchange);
}

absl::StatusCode CodeOf(CURLcode result) {
  switch (result) {
    case CURLE_ABORTED_BY_CALLBACK:
      return absl::StatusCode::kCancelled;
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return absl::StatusCode::kFailedPrecondition;
    default:
      return absl::StatusCode::kUnavailable;
  }
}

absl::StatusCode CodeOf(int http_code) {
  switch (http_code) {
    case 401:
      return absl::StatusCode::kUnauthenticated;
    case 403:
      return absl::StatusCode::kPermissionDenied;
    case 404:
      return absl::StatusCode::kNotFound;
    case 408:
    case 429:
      return absl::StatusCode::kUnavailable;
    case 412:  // Our only precondition is that the object is absent.
      return absl::StatusCode::kAlreadyExists;
    default:
      return http_code >= 500 && http_code != 501 ? absl::StatusCode::kUnavailable
                                                  : absl::StatusCode::kFailedPrecondition;
  }
}

}  // namespace

std::string PercentEncode(absl::string_view text, absl::string_view also_kept) {
  std::string encoded;
  for (const char byte : text) {
    if (absl::ascii_isalnum(byte) || absl::StrContains("-._~", byte) ||
        absl::StrContains(also_kept, byte)) {
      encoded += byte;
    } else {
      absl::StrAppendFormat(&encoded, "%%%02X", static_cast<unsigned char>(byte));
    }
  }
  return encoded;
}

std::string PercentDecode(absl::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    const absl::string_view digits = text.substr(i + 1, 2);
    if (text[i] == '%' && digits.size() == 2 && std::ranges::all_of(digits, absl::ascii_isxdigit)) {
      decoded += compat::HexToBytes(digits);
      i += digits.size();
    } else {
      decoded += text[i] == '+' ? ' ' : text[i];
    }
  }
  return decoded;
}

std::string EncodeQuery(const Fields& fields) {
  return absl::StrJoin(fields, "&", [](std::string* out, const auto& field) {
    absl::StrAppend(out, PercentEncode(field.first), "=", PercentEncode(field.second));
  });
}

absl::StatusOr<Endpoint> Endpoint::Parse(absl::string_view text, absl::string_view setting) {
  const std::pair<std::string, absl::string_view> parts =
      absl::StrSplit(absl::StripAsciiWhitespace(text), absl::MaxSplits("://", 1));
  const auto [scheme, rest] = parts;
  Endpoint endpoint{scheme, std::string(rest.substr(0, rest.find('/')))};
  endpoint.path = std::string(rest.substr(endpoint.host.size()));
  endpoint.path.erase(endpoint.path.find_last_not_of('/') + 1);
  if ((scheme != "http" && scheme != "https") || endpoint.host.empty() ||
      endpoint.host.find_first_of("@?# ") != std::string::npos) {
    return Invalid(setting, " must have the form http[s]://HOST[:PORT]");
  }
  return endpoint;
}

std::string HttpResponse::Header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

absl::Status HttpResponse::ToError(absl::string_view detail) const {
  std::string line(absl::StripAsciiWhitespace(detail.substr(0, kMaxDetailBytes)));
  std::ranges::replace_if(line, absl::ascii_iscntrl, ' ');
  return Error(CodeOf(code), "HTTP ", code, line.empty() ? "" : ": ", Printable(line));
}

Http::Http(Options options) : options_(std::move(options)) {
  GCS_CHECK(curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK);
  ca_file_ = HostCaFile();
  for (const char* name :
       {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "AWS_CA_BUNDLE"}) {
    if (!options_.Variable(name).empty()) ca_file_ = options_.Variable(name);
  }
  if (!options_.ca_file.empty()) ca_file_ = options_.ca_file;
}

Http::~Http() {
  for (CURL* handle : idle_handles_) curl_easy_cleanup(handle);
  curl_global_cleanup();
}

absl::StatusOr<HttpResponse> Http::Send(const HttpRequest& request, const BodySink& sink) {
  if (!request.is_last_word && options_.is_cancelled())
    return absl::CancelledError("it was cancelled");
  GCS_ASSIGN_OR_RETURN(const Endpoint endpoint, Endpoint::Parse(request.url, "an address"));
  GCS_ASSIGN_OR_RETURN(const HeaderList headers, ToList(request.headers));
  CURL* handle = nullptr;
  {
    const Lock lock(mutex_);
    if (idle_handles_.empty()) idle_handles_.push_back(curl_easy_init());
    handle = idle_handles_.back();
    idle_handles_.pop_back();
  }
  Exchange exchange{options_, sink};
  std::array<char, CURL_ERROR_SIZE> reason{};
  const absl::Cleanup put_back = [&] {
    curl_easy_reset(handle);
    const Lock lock(mutex_);
    idle_handles_.push_back(handle);
  };
  SetRequest(handle, request);
  SetExchange(handle, exchange);
  curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, reason.data());
  if (!ca_file_.empty()) curl_easy_setopt(handle, CURLOPT_CAINFO, ca_file_.c_str());
  if (const std::string folder = options_.Variable("SSL_CERT_DIR"); !folder.empty()) {
    curl_easy_setopt(handle, CURLOPT_CAPATH, folder.c_str());
  }
  const CURLcode result = curl_easy_perform(handle);
  GCS_RETURN_IF_ERROR(exchange.failure);
  if (result == CURLE_OK) return std::move(exchange.response);
  return Error(CodeOf(result), endpoint.host, ": ",
               reason[0] == '\0' ? curl_easy_strerror(result) : reason.data());
}

}  // namespace gcs::blob
