#pragma once

#include "gcs/v1/node.pb.h"
#include "server/engine/environment.h"
#include "server/ray/config/front_options.h"
#include "server/ray/raylet/peer_transport.h"

namespace gcs::ray {

// Finds out, before a server leads, whether it could talk to the raylets in its store. A leader
// with the wrong token or certificate would shut the whole cluster out, and Ray's processes end
// when they are refused. It belongs to the loop.
//
// Raylets that are out of reach prove nothing, since the store may be that of a cluster which has
// ended. So it fails only on evidence, and goes on asking until a raylet has answered.
class AccessCheck {
 public:
  // `on_fit` runs once, after Start has returned or within it, when a first look has found no
  // fault. `on_unfit` runs if that look or a later one finds one. Neither may destroy this.
  AccessCheck(const control::Environment& env, PeerTransport& transport,
              const FrontOptions& options, Work on_fit,
              std::function<void(const absl::Status&)> on_unfit);

  void Start() { Look(); }
  // Ends its calls, and makes no more.
  void Stop();
  // While a leader lives, so does the cluster, and a difference from its settings is a fault.
  void OnLeaderSeen();

 private:
  struct Question {
    std::string address;
    std::shared_ptr<PeerTransport::Channel> channel;
    Handle call{};
    int refusals = 0;
  };

  void Look();
  void Ask(const v1::Node& node);
  void OnIdentified(Question& question);
  void OnAnswer(Question& question, const absl::Status& status);
  void OnUnreached(const Question& question, const absl::Status& status);
  void EndLook();
  absl::Status CompareWithStoredSettings() const;

  const control::Environment env_;
  PeerTransport& transport_;
  const FrontOptions& options_;
  Work on_fit_;
  const std::function<void(const absl::Status&)> on_unfit_;
  std::list<Question> questions_;
  size_t unanswered_ = 0;
  bool has_reached_raylet_ = false;
  bool has_warned_ = false;
  // What would be a fault if the cluster lives, and what a raylet has shown to be one.
  absl::Status doubt_;
  absl::Status refusal_;
  Timer look_;
};

}  // namespace gcs::ray
