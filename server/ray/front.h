#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "gcs/v1/kv.pb.h"
#include "server/engine/world.h"
#include "server/ray/front_options.h"
#include "server/transport/listen_options.h"
#include "server/transport/protocol.h"

namespace gcs::ray {

class Routes;

// Ray's protocol on the core: it translates Ray's calls into the core's rules, the core's changes
// into Ray's messages, and the scheduler's commands into calls to raylets.
class Front : public rpc::Protocol {
 public:
  // Create it when the core is ready. It must last until the loop has stopped. Its own calls use
  // the token and the certificate in `listen`.
  static absl::StatusOr<std::unique_ptr<Front>> Create(control::World& world, GrpcLoop& loop,
                                                       Executor& background,
                                                       const rpc::ListenOptions& listen,
                                                       const FrontOptions& options);

  // Stores what Ray expects to find at the start. Serve nothing before `done` has run.
  virtual void Start(std::function<void(const absl::Status&)> done) = 0;

  virtual const Settings& settings() const = 0;
  virtual const Routes& routes() const = 0;
};

// A head whose server is only a standby asks the leader this, and checks the encoded answer.
const google::protobuf::Message& ReleaseQuestion();
absl::Status CheckLeadersRelease(const Settings& settings, const std::string& answer);

// What a starting head expects its server to have stored, even if that is only a standby.
std::vector<v1::PutKeyRequest> KeysOfNewHead(const Settings& settings);

}  // namespace gcs::ray
