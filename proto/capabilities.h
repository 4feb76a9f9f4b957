#pragma once

// The names in v1::Hello's `capabilities`.
namespace gcs {

inline constexpr char kFollowsHints[] = "leader-hint";
inline constexpr char kWantsThisServer[] = "this-server";

// And in v1::Welcome's.
inline constexpr char kApi2[] = "api-2";
inline constexpr char kReadsAt[] = "at";

}  // namespace gcs
