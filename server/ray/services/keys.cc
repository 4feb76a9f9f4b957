#include "server/ray/services/keys.h"

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "server/entities/common/checks.h"
#include "server/entities/kv/keys.h"
#include "server/entities/kv/listings.h"
#include "server/schema/keys.h"

namespace gcs::ray {
namespace {

using control::Context;

// Ray's own server puts this before a namespace, so its callers expect to be kept from it.
absl::Status CheckKey(absl::string_view key) {
  if (!absl::StartsWith(key, "@namespace_")) return absl::OkStatus();
  return RayError(Code::kKeyError, "a key cannot start with @namespace_");
}

absl::StatusOr<state::Row> Find(Context& context, const std::string& name_space,
                                const std::string& key) {
  GCS_RETURN_IF_ERROR(CheckKey(key));
  if (key.empty()) return state::Row();
  return control::FindKey(context, Printable(name_space), key);
}

absl::Status Get(Context& context, const wire::InternalKVGetRequest& request,
                 wire::InternalKVGetReply& reply) {
  GCS_ASSIGN_OR_RETURN(const state::Row row, Find(context, request.namespace_(), request.key()));
  if (!row) return NotFound("there is no key ", Quoted(request.key()));
  return control::ReadValue(context, row, *reply.mutable_value());
}

absl::Status MultiGet(Context& context, const wire::InternalKVMultiGetRequest& request,
                      wire::InternalKVMultiGetReply& reply) {
  // As from Ray's own server, a key that is named twice comes once.
  absl::flat_hash_set<absl::string_view> seen;
  size_t bytes = 0;
  for (const std::string& key : request.keys()) {
    if (!seen.insert(key).second) continue;
    GCS_ASSIGN_OR_RETURN(const state::Row row, Find(context, request.namespace_(), key));
    if (!row) continue;
    wire::MapFieldEntry& entry = *reply.add_results();
    entry.set_key(key);
    std::string& value = *entry.mutable_value();
    // A row of this size holds its own value. Nothing much is copied before the sum is checked.
    if (row.value().size() > 2 * kMaxKeyBytes) {
      context.Defer(row.bytes(), [row, &value] {
        value = std::move(*control::kKeys.Decode(row).mutable_value());
      });
    } else {
      GCS_RETURN_IF_ERROR(control::ReadValue(context, row, value));
      bytes += row.bytes();
    }
    GCS_RETURN_IF_ERROR(control::CheckSize("the sum of the values",
                                           bytes + context.deferred_bytes(), kMaxRequestBytes));
  }
  return absl::OkStatus();
}

absl::Status Exists(Context& context, const wire::InternalKVExistsRequest& request,
                    wire::InternalKVExistsReply& reply) {
  GCS_ASSIGN_OR_RETURN(const state::Row row, Find(context, request.namespace_(), request.key()));
  reply.set_exists(static_cast<bool>(row));
  return absl::OkStatus();
}

absl::Status Delete(Context& context, const wire::InternalKVDelRequest& request,
                    wire::InternalKVDelReply& reply) {
  if (!request.del_by_prefix()) {
    GCS_ASSIGN_OR_RETURN(const state::Row row, Find(context, request.namespace_(), request.key()));
    if (row) control::EraseKey(context, row.key());
    reply.set_deleted_num(row ? 1 : 0);
    return absl::OkStatus();
  }
  GCS_RETURN_IF_ERROR(CheckKey(request.key()));
  v1::DeletePrefixRequest ours;
  ours.set_namespace_(Printable(request.namespace_()));
  ours.set_prefix(request.key());
  v1::DeletePrefixReply result;
  GCS_RETURN_IF_ERROR(control::DeleteKeys(context, ours, result));
  reply.set_deleted_num(static_cast<int>(result.deleted()));
  return absl::OkStatus();
}

absl::Status List(Context& context, const wire::InternalKVKeysRequest& request,
                  wire::InternalKVKeysReply& reply) {
  GCS_RETURN_IF_ERROR(CheckKey(request.prefix()));
  const std::string name_space = Printable(request.namespace_());
  const bool everywhere = name_space.empty() && request.prefix().empty();
  return control::ListAllKeys(
      context, everywhere ? std::nullopt : std::optional<absl::string_view>(name_space),
      request.prefix(), *reply.mutable_results());
}

}  // namespace

KeyService::KeyService(const Shared& shared) : shared_(shared) {
  shared.routes.Add(kRead, Get);
  shared.routes.Add(kRead, MultiGet);
  shared.routes.Add(kRead, Exists);
  shared.routes.Add(kRead, List);
  shared.routes.Add(kWrite, Delete);
  shared.routes.Add(kWrite, this, &KeyService::Put);
  shared.routes.AllowLarge<wire::InternalKVPutRequest>();
  shared.routes.Add(kSoft, this, &KeyService::GetConfig);
}

void KeyService::Put(const CallPtr<wire::InternalKVPutRequest, wire::InternalKVPutReply>& call) {
  // A large value is staged from where it lies, so the request is made once.
  const auto request = std::make_shared<v1::PutKeyRequest>();
  request->set_namespace_(Printable(call->request.namespace_()));
  request->set_key(call->request.key());
  request->set_value(std::move(*call->request.mutable_value()));
  // A starting head that could not read the old name makes up another, and insists that it is
  // stored.
  const bool names_session = call->head && !shared_.raylets.contains(call->head->node_id) &&
                             request->namespace_() == "session" && request->key() == "session_name";
  if (!call->request.overwrite() && !names_session) request->mutable_condition()->set_exists(false);
  const auto rule = [call, request](Context& context) {
    GCS_RETURN_IF_ERROR(CheckKey(request->key()));
    v1::PutKeyReply reply;
    const absl::Status status = control::PutKey(context, *request, reply);
    call->reply.set_added(reply.created());
    return absl::IsAlreadyExists(status) ? absl::OkStatus() : status;
  };
  shared_.routes.Run(*call, kWrite, rule,
                     [call](const absl::Status& status) { call->Finish(status); });
}

absl::Status KeyService::GetConfig(Context& /*context*/,
                                   const wire::GetInternalConfigRequest& /*request*/,
                                   wire::GetInternalConfigReply& reply) const {
  reply.set_config(shared_.settings.ConfigForRaylets());
  return absl::OkStatus();
}

}  // namespace gcs::ray
