#pragma once

#include <string>

#include "accessors/accessors.h"

namespace gcs {

// Gives every durable table some rows. Nothing in it expires within a year.
void FillSample(Accessors& store);

// All that FillSample's store shows through the API, as text. A field that is added later, and so
// is unset in an old sample, does not change it.
std::string DescribeSample(Accessors& store);

// The description without the store's revision, which a restore raises.
inline std::string WithoutRevision(std::string description) {
  const size_t start = description.find(" at ");
  return description.erase(start, description.find('\n') - start);
}

}  // namespace gcs
