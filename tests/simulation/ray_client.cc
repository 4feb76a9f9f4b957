#include "tests/simulation/ray_client.h"

#include "server/ray/convert/records.h"
#include "tests/support/ray_messages.h"

namespace gcs::simulation {

void RayClient::Call(const google::protobuf::Message& request,
                     std::function<void(const absl::Status&)> done) {
  ++open_calls_;
  Try(std::make_shared<Request>(PathOf(MethodTaking(*request.GetDescriptor())),
                                request.SerializeAsString(), std::move(done)));
}

Host* RayClient::ChooseHost() {
  std::vector<Host*> serving;
  for (Host& host : hosts_) {
    if (host.serves()) serving.push_back(&host);
  }
  return serving.empty() ? nullptr : serving[universe_.random.Below(serving.size())];
}

void RayClient::Try(const std::shared_ptr<Request>& request) {
  if (request->is_answered) return;
  Host* host = ChooseHost();
  const absl::Duration patience = absl::Milliseconds(host == nullptr ? 100 : 1500);
  const auto call = std::make_shared<std::weak_ptr<FakeCall>>();
  universe_.After(patience, [=, this] {
    if (host != nullptr) host->EndCall(*call);
    Try(request);
  });
  if (host == nullptr) return;

  const auto on_end = [=, this] {
    const FakeCall& ended = *call->lock();
    if (!ended.status->ok()) return;
    universe_.After(universe_.Latency(),
                    [=, this, reply = ray::Unpack<ray::AnyReply>(*ended.reply)] {
                      if (std::exchange(request->is_answered, true)) return;
                      --open_calls_;
                      if (request->done) request->done(ray::StatusIn<ray::AnyReply>(reply));
                    });
  };
  universe_.After(universe_.Latency(), [=] {
    host->Post([=] {
      *call = host->CallRay(request->path, {.timeout = patience});
      if (call->expired()) return;
      call->lock()->on_end = on_end;
      call->lock()->Send(request->bytes);
    });
  });
}

}  // namespace gcs::simulation
