#pragma once

#include "tests/simulation/host.h"

namespace gcs::simulation {

// How Ray's processes call the server: through a balancer that picks any server which believes that
// it leads, and again until an answer comes. A try can arrive after the one that has replaced it.
class RayClient {
 public:
  RayClient(Universe& universe, std::deque<Host>& hosts) : universe_(universe), hosts_(hosts) {}

  // `done` may be null. It gets the status in the reply.
  void Call(const google::protobuf::Message& request,
            std::function<void(const absl::Status&)> done = nullptr);
  size_t open_calls() const { return open_calls_; }

  // Null if none serves.
  Host* ChooseHost();

 private:
  struct Request {
    std::string path;
    std::string bytes;
    std::function<void(const absl::Status&)> done;
    bool is_answered = false;
  };

  void Try(const std::shared_ptr<Request>& request);

  Universe& universe_;
  std::deque<Host>& hosts_;
  size_t open_calls_ = 0;
};

}  // namespace gcs::simulation
