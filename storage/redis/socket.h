#pragma once

#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "base/files.h"
#include "base/host_port.h"
#include "storage/store_url.h"

struct ssl_st;

namespace gcs::storage {

// A blocking TCP connection, with or without TLS. An error is UNAVAILABLE, unless a file of the TLS
// settings is unfit.
class Socket {
 public:
  // `patience` bounds each wait, from connecting on.
  static absl::StatusOr<Socket> Connect(const HostPort& address, const std::optional<RedisTls>& tls,
                                        absl::Duration patience);

  absl::Status Write(absl::string_view bytes);
  // At least one byte.
  absl::StatusOr<size_t> Read(absl::Span<char> buffer);

 private:
  struct Free {
    void operator()(ssl_st* session) const;
  };

  absl::Status StartTls(const RedisTls& tls, const std::string& host);

  FileDescriptor socket_;
  std::unique_ptr<ssl_st, Free> session_;
};

}  // namespace gcs::storage
