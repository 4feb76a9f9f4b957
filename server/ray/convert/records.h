#pragma once

#include "server/engine/context.h"
#include "server/ray/convert/wire.h"
#include "server/schema/schema.h"

// Ray sees only its own records. It would take the others' ids for damage.
namespace gcs::ray {

inline bool IsOfRay(const state::Row& row) {
  return row.HasIndexKeyStartingWith(state::IndexPrefix(control::kOfRay));
}

inline bool HasIndexKey(const state::Row& row, state::Index index, absl::string_view value) {
  return row.HasIndexKeyStartingWith(state::IndexKey(index, value));
}

// Whether the change puts its record into this state.
inline bool Enters(const state::Change& change, int state) {
  const std::string value = control::StateValue(state);
  return HasIndexKey(change.after, control::kByState, value) &&
         !HasIndexKey(change.before, control::kByState, value);
}

inline state::Selector OfRay(const state::TableSpec& table) {
  return state::Selector{&table}.Where(control::kOfRay, control::kYes);
}

// The record with an id from Ray, if Ray has one. An id of the wrong length is an error.
template <typename Table>
absl::StatusOr<std::optional<typename Table::Record>> FindOfRay(control::Context& context,
                                                                const Table& table, IdKind kind,
                                                                absl::string_view bytes) {
  GCS_ASSIGN_OR_RETURN(const std::string id, ReadId(kind, bytes));
  context.NoteSubject(table, id);
  const state::Row row = context.txn.Find(table, id);
  return IsOfRay(row) ? std::optional(Table::Decode(row)) : std::nullopt;
}

// ALREADY_EXISTS if the id belongs to a record that is not Ray's.
inline absl::StatusOr<state::Row> FindOwn(control::Context& context, const state::TableSpec& table,
                                          const std::string& id) {
  context.NoteSubject(table, id);
  state::Row row = context.txn.Find(table, id);
  if (row && !IsOfRay(row)) return AlreadyExists("the id ", Hex(id), " is in use outside Ray");
  return row;
}

struct Tally {
  int64_t total = 0;
  int64_t filtered = 0;  // Those that did not match.
};

template <typename Reply>
auto TallyIn(Reply& reply) {
  return [&reply](const Tally& tally) {
    reply.set_total(tally.total);
    reply.set_num_filtered(tally.filtered);
  };
}

// Offers `add` Ray's rows that match, live ones first. A limit below 1 is none.
Tally ListOfRay(const state::Views& views, const state::TableSpec& table, int64_t limit,
                absl::FunctionRef<bool(const state::Row&)> matches,
                absl::FunctionRef<void(const state::Row&)> add);

// Runs `fill`, which goes through these tables: at once while they are small, and otherwise off the
// loop. So it must touch only its argument, its own copies, the request and the reply.
void ReadTables(control::Context& context, std::initializer_list<const state::TableSpec*> tables,
                control::Context::Listing fill);

// ListOfRay within ReadTables.
void ListManyOfRay(control::Context& context, const state::TableSpec& table, int64_t limit,
                   std::function<bool(const state::Row&)> matches,
                   std::function<void(const state::Views&, const state::Row&)> add,
                   std::function<void(const Tally&)> finish);

inline bool Any(const state::Row& /*row*/) { return true; }

// Ray's form of a record is kept in its payload.
template <typename Message>
Message Unpack(const std::string& payload) {
  Message message;
  message.ParseFromString(payload);
  return message;
}

}  // namespace gcs::ray
