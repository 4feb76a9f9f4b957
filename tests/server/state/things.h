#pragma once

#include "gcs/v1/common.pb.h"
#include "server/state/transaction.h"

// A table to test with. A thing has a name and is indexed by its colour.
namespace gcs::state {

using Thing = v1::Address;
inline constexpr Index kByColour{'c'};

inline void IndexThing(const Thing& thing, IndexKeys& index_keys) {
  index_keys.Add(kByColour, thing.host());
}

inline constexpr Table<Thing, IndexThing> kThings{1, "things", /*watchable=*/true};
inline constexpr const TableSpec* kOnlyThings[] = {&kThings};

inline void PutThing(Transaction& txn, const std::string& name, const std::string& colour = "red") {
  Thing thing;
  thing.set_node_id(name);
  thing.set_host(colour);
  txn.Put(kThings, name, thing);
}

inline Selector Coloured(const std::string& colour) {
  return Selector{&kThings}.Where(kByColour, colour);
}

// Returns the transaction's revision.
inline Revision Commit(Database& database, absl::FunctionRef<void(Transaction&)> write) {
  Transaction txn(database);
  write(txn);
  txn.Commit();
  return txn.revision();
}

}  // namespace gcs::state
