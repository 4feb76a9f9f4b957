#include "server/entities/kv/rows.h"

#include "absl/strings/match.h"
#include "server/entities/common/checks.h"
#include "server/schema/bookkeeping.h"

namespace gcs::control {

absl::Status AwaitDeletions(Context& context, absl::string_view row_key, bool is_prefix) {
  static const std::string marker = MarkerKey(Cleanup::kKeyPrefix, "");
  for (auto at = context.txn.Peek(kCleanups).rows.Seek(marker);
       at.valid() && absl::StartsWith(at.row().key(), marker); at.Next()) {
    const absl::string_view deleting = at.row().key().substr(marker.size());
    if (absl::StartsWith(row_key, deleting) || (is_prefix && absl::StartsWith(deleting, row_key))) {
      return context.Wait();
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> Locate(Context& context, absl::string_view name_space,
                                   absl::string_view key, bool is_prefix) {
  GCS_RETURN_IF_ERROR(CheckName("the namespace", name_space));
  GCS_RETURN_IF_ERROR(CheckSize(is_prefix ? "the prefix" : "the key", key.size(), kMaxKeyBytes));
  if (key.empty() && !is_prefix) return Invalid("the key is empty");
  std::string row_key;
  row_key.reserve(2 + name_space.size() + key.size());
  AppendDelimited(name_space, row_key);
  row_key.append(key.data(), key.size());
  context.NoteSubject(kKeys, row_key, is_prefix);
  GCS_RETURN_IF_ERROR(AwaitDeletions(context, row_key, is_prefix));
  return row_key;
}

bool Exists(Context& context, const state::Row& row) {
  const auto is_live = [&](const auto& table, auto id) { return IsLive(context.txn, table, id); };
  return row && HasLiveHolders(row, is_live);
}

}  // namespace gcs::control
