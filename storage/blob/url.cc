#include "storage/blob/url.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/bytes.h"
#include "base/status.h"

namespace gcs::blob {
namespace {

bool IsBucketLetter(char letter) {
  return absl::ascii_isalnum(letter) || absl::StrContains("-_.", letter);
}

absl::Status SetPath(absl::string_view path, Url& url) {
  if (absl::StartsWith(path, "localhost/")) absl::ConsumePrefix(&path, "localhost");
  std::error_code error;
  std::filesystem::path absolute;
  for (const auto& part : std::filesystem::absolute(std::string(path), error)) {
    // After a symbolic link, the parent is that of its target.
    if (part == "..") absolute = std::filesystem::weakly_canonical(absolute, error);
    if (error) break;
    absolute /= part;
  }
  if (error || path.empty()) return Invalid("file:// needs a path, as in file:///var/backups");
  url.key = absolute.lexically_normal().relative_path();
  return absl::OkStatus();
}

absl::Status SetObject(absl::string_view text, Url& url) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(text, absl::MaxSplits('/', 1));
  std::tie(url.bucket, url.key) = parts;
  if (url.bucket.empty() || !absl::ascii_isalnum(url.bucket[0]) ||
      !std::ranges::all_of(url.bucket, IsBucketLetter)) {
    // It is not repeated, since it might hold a password.
    return Invalid("the URL needs a bucket's name, of letters, digits, '-', '_' and '.'");
  }
  return IsUtf8(url.key) ? absl::OkStatus() : Invalid("the URL is not UTF-8");
}

}  // namespace

absl::StatusOr<Url> Url::Parse(absl::string_view text) {
  Url url{.ends_in_slash = absl::EndsWith(text, "/")};
  if (absl::StrContains(text, '\0')) return Invalid("the URL has a zero byte");
  if (absl::ConsumePrefix(&text, "file://")) {
    GCS_RETURN_IF_ERROR(SetPath(text, url));
  } else if (absl::StartsWith(text, "gs://") || absl::StartsWith(text, "s3://")) {
    url.scheme = text[0] == 'g' ? Scheme::kGs : Scheme::kS3;
    GCS_RETURN_IF_ERROR(SetObject(text.substr(text.find('/') + 2), url));
  } else {
    return Invalid("a URL here starts with gs://, s3:// or file://");
  }
  url.key.erase(url.key.find_last_not_of('/') + 1);
  return url;
}

std::string Url::ToString() const {
  if (scheme == Scheme::kFile) return "file:///" + key;
  return absl::StrCat(scheme == Scheme::kGs ? "gs://" : "s3://", bucket, key.empty() ? "" : "/",
                      key);
}

Url Url::Parent() const {
  const size_t slash = key.rfind('/');
  return WithKey(slash == key.npos ? "" : key.substr(0, slash));
}

}  // namespace gcs::blob
