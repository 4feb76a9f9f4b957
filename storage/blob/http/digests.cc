#include "storage/blob/http/digests.h"

#include <isa-l/crc.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <climits>

#include "absl/strings/escaping.h"
#include "base/bytes.h"
#include "base/check.h"

namespace gcs::blob {
namespace {

// The libraries' type for bytes, not all of which say that they only read.
unsigned char* Raw(absl::string_view bytes) {
  return reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
}

}  // namespace

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  GCS_CHECK(EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) == 1);
}

Sha256& Sha256::Add(absl::string_view bytes) {
  GCS_CHECK(EVP_DigestUpdate(context_.get(), Raw(bytes), bytes.size()) == 1);
  return *this;
}

std::string Sha256::Hex() {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  GCS_CHECK(EVP_DigestFinal_ex(context_.get(), Raw(digest), nullptr) == 1);
  return absl::BytesToHexString(digest);
}

std::string HmacSha256(absl::string_view key, absl::string_view message) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  GCS_CHECK(HMAC(EVP_sha256(), Raw(key), static_cast<int>(key.size()), Raw(message), message.size(),
                 Raw(digest), nullptr) != nullptr);
  return digest;
}

std::string Md5Base64(absl::string_view bytes) {
  std::string digest(EVP_MAX_MD_SIZE, '\0');
  unsigned size = 0;
  if (EVP_Digest(Raw(bytes), bytes.size(), Raw(digest), &size, EVP_md5(), nullptr) != 1) return "";
  return absl::Base64Escape(digest.substr(0, size));
}

void Crc32c::Add(absl::string_view bytes) {
  GCS_CHECK(bytes.size() <= INT_MAX);
  inverted_ = crc32_iscsi(Raw(bytes), static_cast<int>(bytes.size()), inverted_);
}

std::string Crc32c::Base64() const {
  return absl::Base64Escape(BigEndian(~inverted_).substr(sizeof(uint64_t) - sizeof(inverted_)));
}

}  // namespace gcs::blob
