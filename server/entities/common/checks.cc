#include "server/entities/common/checks.h"

#include <cmath>

#include "server/schema/schema.h"

namespace gcs::control {

absl::Status CheckSize(absl::string_view what, size_t size, size_t limit) {
  if (size <= limit) return absl::OkStatus();
  return Invalid(what, " has ", size, " bytes; the limit is ", limit);
}

absl::Status CheckId(absl::string_view what, absl::string_view id) {
  return id.empty() ? Invalid(what, " id is empty") : CheckOptionalId(what, id);
}

absl::Status CheckOptionalId(absl::string_view what, absl::string_view id) {
  if (id.size() <= kMaxIdBytes) return absl::OkStatus();
  return CheckSize(absl::StrCat(what, " id"), id.size(), kMaxIdBytes);
}

absl::Status CheckOptionalIds(
    std::initializer_list<std::pair<absl::string_view, absl::string_view>> whats_and_ids) {
  for (const auto& [what, id] : whats_and_ids) GCS_RETURN_IF_ERROR(CheckOptionalId(what, id));
  return absl::OkStatus();
}

absl::Status CheckName(absl::string_view what, absl::string_view name) {
  return CheckSize(what, name.size(), kMaxNameBytes);
}

absl::Status CheckTerm(absl::string_view what, int64_t milliseconds) {
  const absl::Duration term = absl::Milliseconds(milliseconds);
  if (term >= kMinTerm && term <= kMaxTerm) return absl::OkStatus();
  return Invalid(what, " is ", absl::FormatDuration(term), "; use ", absl::FormatDuration(kMinTerm),
                 " to ", absl::FormatDuration(kMaxTerm));
}

absl::Status CheckEnum(absl::string_view what, int value, bool (*is_valid)(int)) {
  return is_valid(value) ? absl::OkStatus() : Invalid(what, " has the unknown value ", value);
}

absl::Status CheckQuantities(const google::protobuf::Map<std::string, double>& resources) {
  for (const auto& [name, quantity] : resources) {
    if (name.empty()) return Invalid("a resource name is empty");
    GCS_RETURN_IF_ERROR(CheckName("a resource name", name));
    if (!std::isfinite(quantity) || quantity < 0) {
      return Invalid("resource ", Quoted(name), " is ", quantity, "; use a finite number from 0");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckLabels(const google::protobuf::Map<std::string, std::string>& labels) {
  for (const auto& [key, value] : labels) {
    if (key.empty()) return Invalid("a label key is empty");
    GCS_RETURN_IF_ERROR(CheckName("a label key", key));
  }
  return absl::OkStatus();
}

absl::Status CheckRevision(absl::string_view what, absl::string_view id, Revision actual,
                           Revision if_revision) {
  if (if_revision == 0 || if_revision == actual) return absl::OkStatus();
  if (actual == 0) return Aborted(what, " ", Quoted(id), " does not exist");
  return Aborted(what, " ", Quoted(id), " is at revision ", actual, ", not ", if_revision);
}

absl::StatusOr<state::Row> RequireRow(state::Transaction& txn, const state::TableSpec& table,
                                      absl::string_view what, absl::string_view id,
                                      Revision if_revision) {
  GCS_RETURN_IF_ERROR(CheckId(what, id));
  state::Row row = txn.Find(table, id);
  if (!row) return NotFound(what, " ", Quoted(id), " is not known");
  GCS_RETURN_IF_ERROR(CheckRevision(what, id, row.revision(), if_revision));
  return row;
}

absl::Status RequireNew(state::Transaction& txn, const state::TableSpec& table,
                        absl::string_view what, absl::string_view id) {
  GCS_RETURN_IF_ERROR(CheckId(what, id));
  if (txn.Find(table, id)) return AlreadyExists(what, " ", Quoted(id), " exists already");
  return absl::OkStatus();
}

bool IsLive(state::Transaction& txn, const state::TableSpec& table, absl::string_view id) {
  if (IsLive(txn.Peek(table).rows.Find(id))) return true;
  txn.Find(table, id);
  return false;
}

absl::Status RequireLive(state::Transaction& txn, const state::TableSpec& table,
                         absl::string_view what, absl::string_view id) {
  // What the caller goes on to say, even in an error, may show that this exists.
  GCS_ASSIGN_OR_RETURN(const state::Row row, RequireRow(txn, table, what, id));
  if (IsLive(row)) return absl::OkStatus();
  return FailedPrecondition(what, " ", Quoted(id),
                            table.id == kJobsTable          ? " has finished"
                            : table.id == kGroupsTable      ? " is removed"
                            : table.id == kKeySessionsTable ? " has ended"
                                                            : " is dead");
}

}  // namespace gcs::control
