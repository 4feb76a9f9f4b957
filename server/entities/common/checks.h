#pragma once

#include <initializer_list>

#include "base/bytes.h"
#include "base/status.h"
#include "server/schema/runtime_traits.h"
#include "server/state/transaction.h"

// The checks that rules have in common. `what` names the thing in the error, as in "task".
namespace gcs::control {

absl::Status CheckSize(absl::string_view what, size_t size, size_t limit);
absl::Status CheckId(absl::string_view what, absl::string_view id);
// These allow an empty one.
absl::Status CheckOptionalId(absl::string_view what, absl::string_view id);
absl::Status CheckOptionalIds(
    std::initializer_list<std::pair<absl::string_view, absl::string_view>> whats_and_ids);
absl::Status CheckName(absl::string_view what, absl::string_view name);
absl::Status CheckTerm(absl::string_view what, int64_t milliseconds);
absl::Status CheckEnum(absl::string_view what, int value, bool (*is_valid)(int));
absl::Status CheckQuantities(const google::protobuf::Map<std::string, double>& resources);
// For a node's labels, and for a selector.
absl::Status CheckLabels(const google::protobuf::Map<std::string, std::string>& labels);

// Applies `if_revision`, where `actual` is zero for a record that does not exist.
absl::Status CheckRevision(absl::string_view what, absl::string_view id, Revision actual,
                           Revision if_revision);

// The row of this id: INVALID_ARGUMENT for a malformed id, and NOT_FOUND for an unknown one.
absl::StatusOr<state::Row> RequireRow(state::Transaction& txn, const state::TableSpec& table,
                                      absl::string_view what, absl::string_view id,
                                      Revision if_revision = 0);

template <typename Table>
absl::Status Require(state::Transaction& txn, const Table& table, absl::string_view what,
                     absl::string_view id, typename Table::Record& record,
                     Revision if_revision = 0) {
  GCS_ASSIGN_OR_RETURN(const state::Row row, RequireRow(txn, table, what, id, if_revision));
  Table::Decode(row, record);
  return absl::OkStatus();
}

// ALREADY_EXISTS if the id is taken.
absl::Status RequireNew(state::Transaction& txn, const state::TableSpec& table,
                        absl::string_view what, absl::string_view id);

// Puts a record that a request has added to, and refuses it if it has grown too large. The
// server's own changes are never refused: what they add is bounded. Fields that this build does not
// know are dropped, or a later build would take them as checked.
template <typename Table>
absl::Status PutChecked(state::Transaction& txn, const Table& table, absl::string_view what,
                        absl::string_view id, typename Table::Record& record) {
  record.DiscardUnknownFields();
  size_t limit = kMaxRecordBytes;
  if constexpr (requires { record.runtime(); }) limit = TraitsOf(record.runtime()).max_record_bytes;
  return CheckSize(what, txn.Put(table, id, record), limit);
}

// Whether this node, job or worker exists and has not ended. "Yes" waits for no pending write, so
// the caller must have read or written something that was attached to it while it lived.
bool IsLive(state::Transaction& txn, const state::TableSpec& table, absl::string_view id);
// NOT_FOUND for one that does not exist, and FAILED_PRECONDITION for one that has ended.
absl::Status RequireLive(state::Transaction& txn, const state::TableSpec& table,
                         absl::string_view what, absl::string_view id);

}  // namespace gcs::control
