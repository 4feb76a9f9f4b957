#include "server/native/history.h"

#include "base/status.h"
#include "gcs/v1/history.pb.h"
#include "server/access/guard.h"
#include "server/native/dispatcher.h"

namespace gcs::rpc {
namespace {

template <typename Request, typename Reply>
absl::Status Refuse(control::Context& /*context*/, const Request& /*request*/, Reply& /*reply*/) {
  return NoHistory();
}

}  // namespace

void AddHistoryRules(control::Rules& rules) {
  rules.AddAll(&Refuse<v1::GetHistoryRequest, v1::GetHistoryReply>,
               &Refuse<v1::ListHistoryEventsRequest, v1::ListHistoryEventsReply>);
}

bool IsOfHistoryService(const control::Rule& rule) {
  return rule.method->service() == MethodTaking<v1::GetHistoryRequest>().service();
}

absl::Status NoHistory() {
  return FailedPrecondition("the server keeps no history; start it with --history-to");
}

absl::Status ReadAtOnce(Dispatcher& dispatcher, const google::protobuf::Message& request,
                        google::protobuf::Message& reply, const access::Identity* identity) {
  const control::Rule& rule = *std::ranges::find_if(dispatcher.methods(), [&](const Method& one) {
                                 return one.request->GetDescriptor() == request.GetDescriptor();
                               })->rule;
  std::optional<access::Guard> guard;
  if (identity != nullptr) guard.emplace(*identity, rule, dispatcher.tables());
  return dispatcher.env().runner.Look([&](control::Context& context) {
    if (guard) GCS_RETURN_IF_ERROR(guard->CheckRequest(request, nullptr));
    GCS_RETURN_IF_ERROR(rule.run(context, request, reply));
    if (guard) guard->FilterReply(request, reply);
    return absl::OkStatus();
  });
}

}  // namespace gcs::rpc
