#pragma once

#include <cstdio>
#include <string>

#include "absl/functional/function_ref.h"

namespace gcs {

// Makes room for a new file `name(0)`: each file moves one age up, and that of age `kept` goes.
inline void RotateFiles(absl::FunctionRef<std::string(int age)> name, int kept) {
  std::remove(name(kept).c_str());
  for (int age = kept; age > 0; --age) std::rename(name(age - 1).c_str(), name(age).c_str());
}

}  // namespace gcs
