#pragma once

#include <cstdio>
#include <cstdlib>

namespace gcs {

[[noreturn]] inline void CheckFailed(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "%s:%d: broken invariant: %s\n", file, line, condition);
  std::abort();
}

}  // namespace gcs

// Guards an invariant of our own code, in every build. Bad input gets a Status instead.
#define GCS_CHECK(condition) \
  ((condition) ? void() : ::gcs::CheckFailed(#condition, __FILE__, __LINE__))
