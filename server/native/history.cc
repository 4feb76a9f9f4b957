#include "server/native/history.h"

#include "base/status.h"
#include "gcs/v1/history.pb.h"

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

}  // namespace gcs::rpc
