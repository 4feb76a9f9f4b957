#include "server/scheduler/command_sender.h"

namespace gcs::control {

CommandSender::CommandSender(const Environment& env)
    : env_(env),
      task_(env.loop, "sending commands to nodes",
            std::bind_front(&CommandSender::SendSome, this)) {}

bool CommandSender::Reaches(v1::NodeRuntime kind, const std::string& node_id) const {
  return runtimes_[kind] != nullptr && runtimes_[kind]->Reaches(node_id);
}

void CommandSender::Send(v1::NodeRuntime kind, const std::string& node_id, v1::NodeCommand command,
                         Runtime::Done done) {
  Work send = [this, kind, node_id, command = std::move(command),
               done = std::move(done)]() mutable {
    if (runtimes_[kind] == nullptr) return;
    runtimes_[kind]->Send(node_id, std::move(command), std::move(done));
  };
  env_.runner.WhenStored([this, send = std::move(send)]() mutable {
    held_.push_back(std::move(send));
    SendHeld();
  });
}

bool CommandSender::SendSome(TimeSlice& slice) {
  while (!held_.empty() && env_.role.HoldsLease()) {
    if (!slice.TakeStep()) return false;
    Work send = std::move(held_.front());
    held_.pop_front();
    send();
  }
  return true;
}

}  // namespace gcs::control
