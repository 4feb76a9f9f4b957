#pragma once

// The names in v1::Hello's `capabilities`.
namespace gcs {

inline constexpr char kFollowsHints[] = "leader-hint";
inline constexpr char kWantsThisServer[] = "this-server";

}  // namespace gcs
