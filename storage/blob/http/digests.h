#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/strings/string_view.h"

struct evp_md_ctx_st;

namespace gcs::blob {

class Sha256 {
 public:
  Sha256();

  Sha256& Add(absl::string_view bytes);
  // Call it once.
  std::string Hex();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string HmacSha256(absl::string_view key, absl::string_view message);

// Empty where the system forbids MD5.
std::string Md5Base64(absl::string_view bytes);

class Crc32c {
 public:
  void Add(absl::string_view bytes);
  // Of the big-endian number.
  std::string Base64() const;

 private:
  uint32_t inverted_ = UINT32_MAX;
};

}  // namespace gcs::blob
