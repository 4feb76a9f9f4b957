#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "base/executor.h"
#include "google/protobuf/message.h"
#include "server/engine/rule_runner.h"
#include "server/ray/transport/head_tag.h"

namespace gcs::ray {

// One unary call from Ray, whatever its types. A handler may keep it for as long as its answer
// takes, also after its caller has gone. It is answered at most once, on the loop.
class AnyCall {
 public:
  // The caller's end, which lasts until it has been answered or has gone.
  class Line {
   public:
    virtual ~Line() = default;
    virtual void Answer(const absl::Status& status) = 0;
    virtual void AnswerEncoded(std::string reply) = 0;
  };

  virtual ~AnyCall() = default;

  // Sends the reply, with `status` in Ray's form. Only the first of these two counts.
  void Finish(const absl::Status& status = absl::OkStatus()) {
    if (Line* line = Detach()) line->Answer(status);
  }
  void FinishEncoded(std::string reply) {
    if (Line* line = Detach()) line->AnswerEncoded(std::move(reply));
  }

  // Whether the caller is still waiting.
  bool open() const { return line_ != nullptr; }

  // Replaces what is to run if the caller gives up.
  void OnCancel(Work work) { on_cancel_ = std::move(work); }

  const google::protobuf::MethodDescriptor& method() const { return *method_; }

  // For the line.
  void Attach(Line& line, const google::protobuf::MethodDescriptor& method) {
    line_ = &line;
    method_ = &method;
  }
  void Cancel() {
    line_ = nullptr;

    if (Work work = std::exchange(on_cancel_, nullptr)) work();
  }

  virtual google::protobuf::Message& any_request() = 0;
  virtual google::protobuf::Message& any_reply() = 0;
  // Encodes the reply, and frees it.
  virtual std::string TakeReply() = 0;

  // For a reply that was made on another thread.
  std::optional<std::string> encoded;
  // These two are set only for a call from a head's own processes.
  std::optional<HeadTag> head;
  bool waits_for_ever = false;
  // If set, it runs before each of the call's writes, in the same transaction.
  std::function<absl::Status(control::Context&)> fence;
  // These four are for the RuleRunner. The line gives the first back when the caller has gone.
  control::RuleRunner::Charge charge;
  absl::Duration deadline = absl::InfiniteDuration();
  control::RuleRunner::Ticket ticket = 0;
  std::shared_ptr<const state::Writer> writer;

 private:
  Line* Detach() {
    on_cancel_ = nullptr;
    return std::exchange(line_, nullptr);
  }

  Line* line_ = nullptr;
  const google::protobuf::MethodDescriptor* method_ = nullptr;
  Work on_cancel_;
};

template <typename Request, typename Reply>
struct Call final : AnyCall {
  google::protobuf::Message& any_request() override { return request; }
  google::protobuf::Message& any_reply() override { return reply; }
  std::string TakeReply() override { return Reply(std::move(reply)).SerializeAsString(); }

  Request request;
  Reply reply;
};

template <typename Request, typename Reply>
using CallPtr = std::shared_ptr<Call<Request, Reply>>;

// Calls that wait for something to happen to a record. One whose caller gives up is dropped.
template <typename Pointer>
class Waiters {
 public:
  void Add(const std::string& id, const Pointer& call) {
    if (!call->open()) return;
    call->OnCancel([this, at = calls_.emplace(id, call)] { calls_.erase(at); });
  }

  bool Has(absl::string_view id) const { return calls_.contains(id); }

  std::vector<Pointer> Take(absl::string_view id) {
    std::vector<Pointer> taken;
    const auto [first, end] = calls_.equal_range(id);
    for (auto at = first; at != end; ++at) taken.emplace_back(at->second)->OnCancel(nullptr);
    calls_.erase(first, end);
    return taken;
  }

 private:
  std::multimap<std::string, Pointer, std::less<>> calls_;
};

}  // namespace gcs::ray
