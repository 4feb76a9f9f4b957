#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

// Bearer tokens, which travel as gRPC metadata.
namespace gcs {

inline constexpr char kAuthorizationKey[] = "authorization";

std::string Bearer(absl::string_view token);

// The first line of the file, without the spaces around it.
absl::StatusOr<std::string> ReadToken(const std::string& path);

// Whether metadata can carry it. The error does not repeat it.
absl::Status CheckToken(absl::string_view token);

// Its time does not depend on where the two differ.
bool PresentsToken(absl::string_view authorization, absl::string_view token);

}  // namespace gcs
