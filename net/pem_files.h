#pragma once

#include <grpcpp/security/credentials.h>

#include "tls.h"

namespace gcs {

// The content of the files. While they are unfit, it is what they held when they last were fit.
absl::StatusOr<grpc::SslCredentialsOptions> ReadPemFiles(const TlsFiles& files);

}  // namespace gcs
