#pragma once

namespace gcs {

inline constexpr char kVersion[] = "0.1.0";

}  // namespace gcs
