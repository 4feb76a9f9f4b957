#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace gcs {

struct HostPort {
  // Takes "HOST:PORT" or "[IPV6]:PORT". The port may be missing if `default_port` is not negative.
  static absl::StatusOr<HostPort> Parse(absl::string_view text, int default_port = -1);

  std::string ToString() const;
  // A name other than localhost might lead anywhere.
  bool IsLoopback() const;

  std::string host;
  int port = 0;
};

}  // namespace gcs
