#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "gcs/v1/kv.pb.h"

// The lines of `kv export`. docs/reference/gcsctl.md describes them.
namespace gcs::cli {

std::string ToExportLine(const v1::KeyValue& entry);
// It sets the namespace, key, value and lifetime.
absl::StatusOr<v1::KeyValue> FromExportLine(absl::string_view line);

}  // namespace gcs::cli
