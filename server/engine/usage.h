#pragma once

#include <string>

#include "absl/container/btree_map.h"
#include "server/state/database.h"

namespace gcs::control {

// The namespace of a row of one of the durable tables of gcs.v1's records. Empty for no row.
absl::string_view NamespaceOf(const state::TableSpec& table, const state::Row& row);

// How much each namespace holds, pending changes included. It belongs to the loop.
class Usage {
 public:
  struct Amount {
    int64_t keys = 0;
    int64_t key_bytes = 0;
    // Of the records of every kind.
    int64_t bytes = 0;
  };
  using Amounts = absl::btree_map<std::string, Amount, std::less<>>;

  // Create it before the tables are loaded.
  explicit Usage(state::Database& durable);

  // What a row counts for, with its large value or its checkpoints. Zero in other tables.
  static int64_t BytesOf(const state::TableSpec& table, const state::Row& row);

  // Only those that hold something.
  const Amounts& by_namespace() const { return amounts_; }

 private:
  void Count(const state::TableSpec& table, const state::Row& row, int sign);

  Amounts amounts_;
};

}  // namespace gcs::control
