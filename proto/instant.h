#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "gcs/v1/common.pb.h"

namespace gcs {

// Takes an instant as people type it:
//   1234                        a revision
//   03:12, 03:12:05.250         the last time that the clock in `zone` showed this
//   2026-12-30 03:12            in `zone`, unless it ends in Z or an offset, as RFC 3339 does
//   now, 10m ago, -10m
//   1s before TIME, 5m after TIME
absl::StatusOr<v1::Instant> ParseInstant(absl::string_view text, absl::Time now,
                                         absl::TimeZone zone);
// For a flag's help.
inline constexpr char kInstantForms[] =
    "03:12, '10m ago', RFC 3339, '1s before TIME' or a revision";

// In RFC 3339, in UTC and to the millisecond, so that ParseInstant gives it back.
std::string FormatTimeMs(int64_t time_ms);
// Such as "revision 7", for a message.
std::string Describe(const v1::Instant& instant);

inline v1::Instant AtTime(int64_t time_ms) {
  v1::Instant instant;
  instant.set_time_ms(time_ms);
  return instant;
}

}  // namespace gcs
