#include "server/native/read_at_once.h"

#include "base/status.h"
#include "server/access/guard.h"

namespace gcs::rpc {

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
