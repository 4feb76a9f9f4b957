#include "server/entities/kv/keys.h"

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "server/engine/cleanups.h"
#include "server/engine/large_values.h"
#include "server/entities/common/checks.h"
#include "server/entities/kv/rows.h"
#include "server/schema/jobs.h"
#include "server/schema/keys.h"
#include "server/schema/nodes.h"

namespace gcs::control {
namespace {

constexpr int kMaxKeysPerMultiGet = 1024;
constexpr int kMaxStepsPerTransaction = 128;
// Of the values that are not large. Those that are reach storage before the transaction.
constexpr size_t kMaxBytesPerTransaction = 8 * kMiB;

state::Row Find(Context& context, absl::string_view row_key) {
  state::Row row = context.txn.Find(kKeys, row_key);
  return Exists(context, row) ? std::move(row) : state::Row();
}

absl::Status Missing(absl::string_view name_space, absl::string_view key) {
  return NotFound("key ", Quoted(key), " is not in namespace ", Quoted(name_space));
}

absl::Status Test(const v1::KeyCondition& condition, absl::string_view key, const state::Row& row) {
  using Condition = v1::KeyCondition;
  if (condition.test_case() == Condition::TEST_NOT_SET) return absl::OkStatus();
  GCS_RETURN_IF_ERROR(CheckSize("the expected value", condition.value().size(), kLargeBytes));
  const bool wants_absent = (condition.has_exists() && !condition.exists()) ||
                            (condition.has_revision() && condition.revision() == 0);
  if (!row)
    return wants_absent ? absl::OkStatus() : Aborted("key ", Quoted(key), " does not exist");
  if (wants_absent) return Aborted("key ", Quoted(key), " exists already");
  if (condition.has_exists()) return absl::OkStatus();
  if (condition.has_revision()) {
    return CheckRevision("key", key, row.revision(), condition.revision());
  }
  const v1::KeyValue entry = kKeys.Decode(row);
  if (condition.has_value()) {
    const bool same = !IsLarge(entry.value_size()) && entry.value() == condition.value();
    return same ? absl::OkStatus() : Aborted("key ", Quoted(key), " has another value");
  }
  if (entry.create_revision() == condition.create_revision()) return absl::OkStatus();
  return Aborted("key ", Quoted(key), " was created at revision ", entry.create_revision(),
                 ", not ", condition.create_revision());
}

absl::Status CheckLifetime(Context& context, const v1::KeyLifetime& lifetime) {
  if (lifetime.ttl_ms() != 0) GCS_RETURN_IF_ERROR(CheckTerm("the time to live", lifetime.ttl_ms()));
  if (!lifetime.node_id().empty()) {
    GCS_RETURN_IF_ERROR(RequireLive(context.txn, kNodes, "node", lifetime.node_id()));
  }
  if (!lifetime.session_id().empty()) {
    GCS_RETURN_IF_ERROR(RequireLive(context.txn, kKeySessions, "session", lifetime.session_id()));
  }
  if (lifetime.job_id().empty()) return absl::OkStatus();
  return RequireLive(context.txn, kJobs, "job", lifetime.job_id());
}

absl::Status ReadEntry(Context& context, const state::Row& row, v1::KeyValue& entry) {
  kKeys.Decode(row, entry);
  if (!IsLarge(entry.value_size())) return absl::OkStatus();
  return ReadLargeValue(context, kKeys, row.key(), *entry.mutable_value());
}

absl::Status Get(Context& context, const v1::GetKeyRequest& request, v1::GetKeyReply& reply) {
  GCS_ASSIGN_OR_RETURN(const auto row_key, Locate(context, request.namespace_(), request.key()));
  const state::Row row = Find(context, row_key);
  if (!row) return Missing(request.namespace_(), request.key());
  return ReadEntry(context, row, *reply.mutable_entry());
}

absl::Status MultiGet(Context& context, const v1::MultiGetKeysRequest& request,
                      v1::MultiGetKeysReply& reply) {
  for (const std::string& key : request.keys()) {
    GCS_ASSIGN_OR_RETURN(const auto row_key, Locate(context, request.namespace_(), key));
    const state::Row row = Find(context, row_key);
    if (!row) continue;
    v1::KeyValue& entry = *reply.add_entries();
    // A row of this size holds its own value, and no pointer to a large one.
    if (row.value().size() > 2 * kMaxKeyBytes) {
      context.Defer(row.bytes(), [row, &entry] { kKeys.Decode(row, entry); });
    } else {
      GCS_RETURN_IF_ERROR(ReadEntry(context, row, entry));
    }
    if (context.deferred_bytes() > kMaxValueBytes) {
      return Exhausted("the values add up to over ", kMaxValueBytes, " bytes; ask for fewer");
    }
  }
  return absl::OkStatus();
}

// Counting rows would include the keys that are gone with their holder but not yet cleaned up.
absl::Status AwaitKeysOfTheDead(Context& context, absl::string_view prefix) {
  const state::RowTree& index = context.txn.Peek(kKeys).index;
  for (auto at = context.txn.Peek(kCleanups).rows.Seek(""); at.valid(); at.Next()) {
    const Cleanup kind{at.row().key()[0]};
    if (kind != Cleanup::kNode && kind != Cleanup::kJob && kind != Cleanup::kKeySession) continue;
    const state::Index holders = kind == Cleanup::kNode  ? kByNode
                                 : kind == Cleanup::kJob ? kByJob
                                                         : kBySession;
    const std::string held =
        absl::StrCat(state::IndexKey(holders, at.row().key().substr(1)), prefix);
    const auto first = index.Seek(held);
    if (first.valid() && absl::StartsWith(first.row().key(), held)) return context.Wait();
  }
  return absl::OkStatus();
}

absl::Status CheckOperations(const v1::TransactRequest& request) {
  absl::flat_hash_set<std::pair<absl::string_view, absl::string_view>> keys;
  size_t bytes = 0;
  for (const auto& operation : request.operations()) {
    if (!operation.has_put() && !operation.has_erase()) return Invalid("an operation is empty");
    const auto add = [&](const auto& step) {
      if (keys.emplace(step.namespace_(), step.key()).second) return absl::OkStatus();
      return Invalid("the transaction writes key ", Quoted(step.key()), " twice");
    };
    GCS_RETURN_IF_ERROR(operation.has_put() ? add(operation.put()) : add(operation.erase()));
    if (const size_t size = operation.put().value().size(); !IsLarge(size)) bytes += size;
  }
  return CheckSize("the sum of the values of up to 1 MiB", bytes, kMaxBytesPerTransaction);
}

absl::Status Transact(Context& context, const v1::TransactRequest& request,
                      v1::TransactReply& reply) {
  GCS_RETURN_IF_ERROR(CheckOperations(request));
  for (const auto& check : request.checks()) {
    GCS_ASSIGN_OR_RETURN(const auto row_key, Locate(context, check.namespace_(), check.key()));
    GCS_RETURN_IF_ERROR(Test(check.condition(), check.key(), Find(context, row_key)));
  }
  v1::PutKeyReply put;
  v1::DeleteKeyReply erased;
  for (const auto& operation : request.operations()) {
    const absl::Status status = operation.has_put() ? PutKey(context, operation.put(), put)
                                                    : DeleteKey(context, operation.erase(), erased);
    if (!status.ok()) return absl::IsAlreadyExists(status) ? Aborted(status.message()) : status;
  }
  if (!context.txn.empty()) reply.set_revision(context.txn.revision());
  return absl::OkStatus();
}

absl::Status Renew(Context& context, const v1::RenewKeyRequest& request,
                   v1::RenewKeyReply& /*reply*/) {
  GCS_ASSIGN_OR_RETURN(const auto row_key, Locate(context, request.namespace_(), request.key()));
  const state::Row row = Find(context, row_key);
  if (!row) return Missing(request.namespace_(), request.key());
  GCS_RETURN_IF_ERROR(CheckRevision("key", request.key(), row.revision(), request.if_revision()));
  if (context.RenewDeadline(kKeys, row_key)) return absl::OkStatus();
  return FailedPrecondition("key ", Quoted(request.key()), " has no time to live");
}

FeedOrError Watch(Context& context, const v1::WatchKeysRequest& request) {
  GCS_ASSIGN_OR_RETURN(std::string row_key,
                       Locate(context, request.namespace_(), request.key(), request.prefix()));
  return context.Watch({&kKeys, std::move(row_key), !request.prefix()}, ResumeFrom(request));
}

}  // namespace

absl::Status PutKey(Context& context, const v1::PutKeyRequest& request, v1::PutKeyReply& reply) {
  const std::string& value = request.value();
  GCS_ASSIGN_OR_RETURN(const auto row_key, Locate(context, request.namespace_(), request.key()));
  GCS_RETURN_IF_ERROR(CheckSize("the value", value.size(), kMaxValueBytes));
  const state::Row previous = Find(context, row_key);
  const bool keeps_lifetime = previous && request.keep_lifetime();
  if (!keeps_lifetime) GCS_RETURN_IF_ERROR(CheckLifetime(context, request.lifetime()));
  if (previous && request.condition().has_exists() && !request.condition().exists()) {
    return AlreadyExists("key ", Quoted(request.key()), " exists already");
  }
  GCS_RETURN_IF_ERROR(Test(request.condition(), request.key(), previous));

  thread_local v1::KeyValue entry;  // Reused, to save allocations.
  entry.Clear();
  entry.set_key(request.key());
  entry.set_namespace_(request.namespace_());
  entry.set_value_size(value.size());
  entry.set_create_revision(previous ? kKeys.Decode(previous).create_revision()
                                     : context.txn.revision());
  if (keeps_lifetime) {
    v1::KeyValue old = kKeys.Decode(previous);
    if (old.has_lifetime()) entry.mutable_lifetime()->Swap(old.mutable_lifetime());
  } else if (request.has_lifetime()) {
    *entry.mutable_lifetime() = request.lifetime();
    entry.mutable_lifetime()->DiscardUnknownFields();
  }
  EraseLargeValue(context, kKeys, row_key);
  if (IsLarge(value.size())) {
    PutLargeValue(context, kKeys, row_key, value);
  } else {
    entry.set_value(value);
  }
  context.txn.Put(kKeys, row_key, entry);
  reply.set_revision(entry.revision());
  reply.set_created(!previous);
  return absl::OkStatus();
}

absl::Status DeleteKey(Context& context, const v1::DeleteKeyRequest& request,
                       v1::DeleteKeyReply& reply) {
  GCS_ASSIGN_OR_RETURN(const auto row_key, Locate(context, request.namespace_(), request.key()));
  const state::Row row = Find(context, row_key);
  GCS_RETURN_IF_ERROR(Test(request.condition(), request.key(), row));
  if (row) EraseKey(context, row_key);
  reply.set_deleted(static_cast<bool>(row));
  return absl::OkStatus();
}

absl::Status DeleteKeys(Context& context, const v1::DeletePrefixRequest& request,
                        v1::DeletePrefixReply& reply) {
  GCS_ASSIGN_OR_RETURN(const std::string prefix,
                       Locate(context, request.namespace_(), request.prefix(), true));
  GCS_RETURN_IF_ERROR(AwaitKeysOfTheDead(context, prefix));
  reply.set_deleted(context.txn.Peek(kKeys).rows.CountPrefix(prefix));
  while (const state::Row first = context.txn.First({&kKeys, prefix})) {
    if (context.txn.full()) {
      StartCleanup(context, Cleanup::kKeyPrefix, prefix);
      break;
    }
    EraseKey(context, first.key());
  }
  return absl::OkStatus();
}

absl::StatusOr<state::Row> FindKey(Context& context, absl::string_view name_space,
                                   absl::string_view key) {
  GCS_ASSIGN_OR_RETURN(const std::string row_key, Locate(context, name_space, key));
  return Find(context, row_key);
}

absl::Status ReadValue(Context& context, const state::Row& row, std::string& target) {
  v1::KeyValue entry = kKeys.Decode(row);
  if (IsLarge(entry.value_size())) return ReadLargeValue(context, kKeys, row.key(), target);
  target = std::move(*entry.mutable_value());
  return absl::OkStatus();
}

absl::Status CheckFence(Context& context, const v1::Fence& fence) {
  const absl::StatusOr<state::Row> row = FindKey(context, fence.namespace_(), fence.key());
  GCS_RETURN_IF_ERROR(Within("the fence", row.status()));
  if (*row && kKeys.Decode(*row).create_revision() == fence.create_revision())
    return absl::OkStatus();
  return FailedPrecondition("the fence no longer holds: key ", Quoted(fence.key()), " of revision ",
                            fence.create_revision(), " is gone");
}

void AddKeyRules(Rules& rules) {
  rules.AddAll(Get, MultiGet, PutKey, DeleteKey, DeleteKeys, Transact, Renew, Watch);
  rules.Limit<v1::PutKeyRequest>({kMaxRequestBytes});
  rules.Limit<v1::MultiGetKeysRequest>(
      {.counts = {{v1::MultiGetKeysRequest::kKeysFieldNumber, kMaxKeysPerMultiGet}}});
  rules.Limit<v1::TransactRequest>(
      {kMaxRequestBytes,
       {{v1::TransactRequest::kChecksFieldNumber, kMaxStepsPerTransaction},
        {v1::TransactRequest::kOperationsFieldNumber, kMaxStepsPerTransaction}}});
  const auto find_key = [](const auto& request, std::string& key) {
    key.clear();
    AppendDelimited(request.namespace_(), key);
    key += request.key();
  };
  rules.Hint<v1::GetKeyRequest>(kKeys, find_key);
  rules.Hint<v1::PutKeyRequest>(kKeys, find_key);
  rules.Hint<v1::DeleteKeyRequest>(kKeys, find_key);
}

void TrackKeyDeadlines(state::Database& durable, Deadlines& deadlines) {
  durable.ObserveApplied(kKeys, [&deadlines](const state::Change& change) {
    const std::string expires = state::IndexPrefix(kExpires);
    if (change.after.HasIndexKeyStartingWith(expires)) {
      const int64_t ttl_ms = kKeys.Decode(change.after).lifetime().ttl_ms();
      deadlines.Arm(kKeysTable, change.key(), absl::Milliseconds(ttl_ms), change.revision);
    } else if (change.before.HasIndexKeyStartingWith(expires)) {
      deadlines.Disarm(kKeysTable, change.key());
    }
  });
}

void EraseKey(Context& context, absl::string_view row_key) {
  EraseLargeValue(context, kKeys, row_key);
  context.txn.Erase(kKeys, row_key);
}

}  // namespace gcs::control
