#pragma once

#include <string>
#include <vector>

#include "storage/replication/shared_store.h"

// Epochs and positions as stores keep them: a number, a dash and a server's id.
namespace gcs::storage {

std::string ToString(const Epoch& epoch);
bool ParseEpoch(absl::string_view text, Epoch& epoch);

// Positions with spaces between them.
std::string ToString(const std::vector<Position>& lineage);
bool ParseLineage(absl::string_view text, std::vector<Position>& lineage);

}  // namespace gcs::storage
