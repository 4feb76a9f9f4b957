#include "server/entities/admin/id_search.h"

#include <set>

#include "absl/strings/strip.h"
#include "gcs/v1/admin.pb.h"
#include "server/entities/admin/state_counts.h"
#include "server/entities/common/checks.h"
#include "server/entities/common/id_prefix.h"
#include "server/schema/objects.h"
#include "server/schema/tasks.h"

namespace gcs::control {
namespace {

constexpr size_t kMaxIds = 10;
// Bounds the look at text ids that bare hex digits happen to spell, and at one task's attempts.
constexpr int kMaxRowsLookedAt = 1000;

// The keys are `head`, an id, and then `tail_size` more bytes.
void Collect(state::Transaction& txn, const state::TableSpec& table, const IdPrefix& prefix,
             const std::string& head, size_t tail_size, std::set<std::string>& ids) {
  const auto collect_from = [&](const std::string& first, auto matches, bool takes_text) {
    int looked_at = 0;
    for (auto at = txn.Peek(table).rows.Seek(head + first);
         at.valid() && ids.size() < kMaxIds && ++looked_at <= kMaxRowsLookedAt; at.Next()) {
      absl::string_view id = at.row().key();
      if (!absl::ConsumePrefix(&id, head)) return;
      id.remove_suffix(tail_size);
      if (!(prefix.*matches)(id)) return;
      if (takes_text || Printable(id) != id) ids.emplace(id);
    }
  };
  if (prefix.text()) collect_from(*prefix.text(), &IdPrefix::MatchesAsText, true);
  if (prefix.bytes()) collect_from(*prefix.bytes(), &IdPrefix::MatchesAsHex, !prefix.text());
}

// Their keys start with the length of the id, so each length is a range of its own.
void CollectFromEvents(state::Transaction& soft, const IdPrefix& prefix,
                       std::set<std::string>& ids) {
  const state::RowTree& rows = soft.Peek(kTaskEvents).rows;
  for (auto at = rows.Seek(""); at.valid();) {
    const std::string length(at.row().key().substr(0, 2));
    Collect(soft, kTaskEvents, prefix, length, sizeof(uint64_t), ids);
    at = rows.Seek(length + std::string(kMaxIdBytes + sizeof(uint64_t) + 1, '\xff'));
  }
}

absl::Status FindIds(Context& context, const v1::FindIdsRequest& request, v1::FindIdsReply& reply) {
  const Entity* entity = FindEntity(request.table());
  if (request.table() != kObjects.name && (entity == nullptr || !entity->is_durable)) {
    return Invalid("there are no ids in ", Quoted(request.table()));
  }
  if (request.prefix().empty()) return Invalid("the prefix is empty");
  GCS_RETURN_IF_ERROR(CheckName("the prefix", request.prefix()));
  const state::TableSpec& table = entity == nullptr ? kObjects : entity->table;
  const IdPrefix prefix(request.prefix());
  // An id that is only about to be erased still makes a prefix ambiguous.
  context.txn.DependOn(context.durable().applied());
  std::set<std::string> ids;
  Collect(context.txn, table, prefix, "", 0, ids);
  if (table.id == kTasksTable) CollectFromEvents(context.soft, prefix, ids);
  reply.mutable_ids()->Add(ids.begin(), ids.end());
  return absl::OkStatus();
}

}  // namespace

void AddIdSearchRules(Rules& rules) { rules.AddAll(FindIds); }

}  // namespace gcs::control
