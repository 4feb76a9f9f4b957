#pragma once

#include <cstdint>
#include <string>

#include "../accessors/key_value_accessor.h"

namespace gcs {

// Adds to the decimal number in a key, which counts as zero while it is absent, and yields the sum.
// It reads and swaps until no other writer has come between, so no two callers get the same step.
// The key keeps its lifetime. The accessor must last until `done` has run.
//
// FAILED_PRECONDITION if the key holds no number, and OUT_OF_RANGE if the sum is too large.
void AsyncAddToCounter(KeyValueAccessor& kv, const std::string& name_space, const std::string& key,
                       int64_t amount, Callback<int64_t> done);

}  // namespace gcs
