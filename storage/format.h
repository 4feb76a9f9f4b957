#pragma once

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "base/bytes.h"
#include "base/status.h"
#include "storage/batch.h"

namespace gcs::storage {

// Whether this build can open a store whose version is written as `text`.
inline absl::Status CheckFormatVersion(absl::string_view text) {
  int version = 0;
  if (!absl::SimpleAtoi(text, &version) || version < 1) {
    return FailedPrecondition("not a GCS store: its format version reads ", Quoted(text));
  }
  if (version > kFormatVersion) {
    return FailedPrecondition("the store has format version ", version,
                              " and this gcsd reads up to ", kFormatVersion, "; use a newer gcsd");
  }
  return absl::OkStatus();
}

}  // namespace gcs::storage
