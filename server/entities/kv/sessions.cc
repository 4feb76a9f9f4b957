#include "server/entities/kv/sessions.h"

#include "server/engine/cleanups.h"
#include "server/entities/common/checks.h"
#include "server/schema/keys.h"

namespace gcs::control {
namespace {

absl::Status Open(Context& context, const v1::OpenKeySessionRequest& request,
                  v1::OpenKeySessionReply& reply) {
  GCS_RETURN_IF_ERROR(CheckName("the namespace", request.namespace_()));
  GCS_RETURN_IF_ERROR(CheckTerm("the time to live", request.ttl_ms()));
  v1::KeySession& session = *reply.mutable_session();
  session.set_id(BigEndian(context.txn.revision()));
  session.set_namespace_(request.namespace_());
  session.set_ttl_ms(request.ttl_ms());
  context.txn.Put(kKeySessions, session.id(), session);
  return absl::OkStatus();
}

absl::Status Renew(Context& context, const v1::RenewKeySessionRequest& request,
                   v1::RenewKeySessionReply& /*reply*/) {
  if (context.RenewDeadline(kKeySessions, request.session_id())) return absl::OkStatus();
  return RequireLive(context.txn, kKeySessions, "session", request.session_id());
}

absl::Status Close(Context& context, const v1::CloseKeySessionRequest& request,
                   v1::CloseKeySessionReply& /*reply*/) {
  GCS_RETURN_IF_ERROR(CheckId("session", request.session_id()));
  EndKeySession(context, request.session_id());
  return absl::OkStatus();
}

}  // namespace

void AddKeySessionRules(Rules& rules) { rules.AddAll(Open, Renew, Close); }

void TrackKeySessionDeadlines(state::Database& durable, Deadlines& deadlines) {
  durable.ObserveApplied(kKeySessions, [&deadlines](const state::Change& change) {
    if (!IsLive(change.after)) return deadlines.Disarm(kKeySessionsTable, change.key());
    const absl::Duration ttl = absl::Milliseconds(kKeySessions.Decode(change.after).ttl_ms());
    deadlines.Arm(kKeySessionsTable, change.key(), ttl, change.revision);
  });
}

void EndKeySession(Context& context, absl::string_view session_id) {
  std::optional<v1::KeySession> session = context.txn.Get(kKeySessions, session_id);
  if (!session || session->ended()) return;
  session->set_ended(true);
  context.txn.Put(kKeySessions, session_id, *session);
  StartCleanup(context, Cleanup::kKeySession, session_id);
}

}  // namespace gcs::control
