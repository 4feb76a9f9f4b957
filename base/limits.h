#pragma once

#include <cstddef>

#include "absl/time/time.h"

// The limits that client and server share. docs/reference/limits.md lists them for users.
namespace gcs {

inline constexpr size_t kKiB = 1024;
inline constexpr size_t kMiB = 1024 * kKiB;

inline constexpr size_t kMaxIdBytes = 256;
// Names, namespaces, channels, label keys and resource names.
inline constexpr size_t kMaxNameBytes = 1024;
inline constexpr size_t kMaxKeyBytes = 16 * kKiB;
// A node, job, worker, actor, task or message, with its payload.
inline constexpr size_t kMaxRecordBytes = kMiB;
// Free text that explains a death or a drain.
inline constexpr size_t kMaxMessageBytes = 64 * kKiB;

// A value over this size is stored in chunks, and a request or reply over it travels in pieces.
inline constexpr size_t kLargeBytes = kMiB;
inline constexpr size_t kMaxValueBytes = 512 * kMiB;
inline constexpr size_t kMaxRequestBytes = kMaxValueBytes + kMiB;
// A frame takes no further call, reply or change once it has this size.
inline constexpr size_t kFrameBytes = 256 * kKiB;

// Lease terms, times to live and node timeouts.
inline constexpr absl::Duration kMinTerm = absl::Milliseconds(100);
inline constexpr absl::Duration kMaxTerm = absl::Hours(24 * 365);

}  // namespace gcs
