#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/status.h"
#include "client/internal/engine.h"

namespace gcs::client {

// Typed calls, from which the accessors are made. A request's type says which method it is for.
class Stub {
 public:
  Stub(std::shared_ptr<Engine> engine, absl::Duration timeout)
      : engine_(std::move(engine)), timeout_(timeout) {}

  Engine& engine() const { return *engine_; }
  absl::Duration timeout() const { return timeout_; }

  Stub WithTimeout(absl::Duration timeout) const {
    Stub stub = *this;
    stub.timeout_ = timeout;
    return stub;
  }
  Stub WithFence(const v1::Fence& fence) const {
    Stub stub = *this;
    stub.fence_ = std::make_shared<v1::Fence>(fence);
    return stub;
  }
  Stub At(const v1::Instant& instant) const {
    Stub stub = *this;
    stub.at_ = std::make_shared<v1::Instant>(instant);
    return stub;
  }
  // As Call::needs_api_2.
  Stub NeedingApi2(bool needs) const {
    Stub stub = *this;
    stub.needs_api_2_ = needs;
    return stub;
  }

  // `extract` turns the Reply into what `done` takes, and may move from it.
  template <typename Reply, typename Request, typename T, typename Extract>
  void Send(const Request& request, Callback<T> done, Extract extract,
            Completion on_loop = nullptr) const {
    Submit(CallFor(request), std::move(on_loop),
           [done = std::move(done), extract](const absl::Status& status, const std::string& bytes) {
             if (!done) return;
             Reply reply;
             if (!status.ok()) {
               done(status);
             } else if (reply.ParseFromString(bytes)) {
               done(T(std::invoke(extract, reply)));
             } else {
               done(Error(absl::StatusCode::kUnknown, "cannot read the ", reply.GetTypeName()));
             }
           });
  }

  // For a call that begins terms. `keep` turns the Reply and the time of the call into what `done`
  // takes. It runs on the loop, so that the renewals do not wait for the executor.
  template <typename Reply, typename Request, typename T, typename Keep>
  void Begin(const Request& request, Callback<T> done, Keep keep) const {
    const auto result =
        std::make_shared<absl::StatusOr<T>>(absl::UnknownError("cannot read the reply"));
    Submit(
        CallFor(request),
        [result, keep = std::move(keep), called = (*engine_->clock())()](
            const absl::Status& status, const std::string& bytes) mutable {
          if (Reply reply; status.ok() && reply.ParseFromString(bytes))
            *result = keep(reply, called);
        },
        [result, done = std::move(done)](const absl::Status& status, const std::string& /*bytes*/) {
          if (done) done(status.ok() ? std::move(*result) : status);
        });
  }

  // For a reply with nothing in it.
  template <typename Request>
  void Send(const Request& request, StatusCallback done, Completion on_loop = nullptr) const {
    Submit(CallFor(request), std::move(on_loop), StatusOnly(std::move(done)));
  }

  // For a reply that holds a revision.
  template <typename Reply, typename Request>
  void Write(const Request& request, Callback<Revision> done, Completion on_loop = nullptr) const {
    Send<Reply>(request, std::move(done), &Reply::revision, std::move(on_loop));
  }

  // For a reply that holds one record, in the field that `field` gives.
  template <typename Request, typename Reply, typename Record>
  void Get(const Request& request, Record* (Reply::*field)(), Callback<Record> done) const {
    Send<Reply>(request, std::move(done),
                [field](Reply& reply) { return std::move(*(reply.*field)()); });
  }

  template <typename Request, typename Reply, typename Record>
  void List(Request request, PageOptions page,
            google::protobuf::RepeatedPtrField<Record>* (Reply::*field)(),
            Callback<Page<Record>> done) const {
    SetPage(std::move(page), request);
    Send<Reply>(request, std::move(done),
                [field](Reply& reply) { return ToPage(*(reply.*field)(), reply.page()); });
  }

  // `has_records` is as in Watch, and `topic` as in Engine::Subscribe.
  template <typename Request, typename Record>
  Subscription Subscribe(Request request, SubscribeOptions options,
                         ChangeCallback<Record> on_change, StatusCallback done,
                         std::string topic = "", bool has_records = true) const {
    if (at_) return Refuse(FailedPrecondition("the past cannot be watched"), std::move(done));
    auto encode = [request = std::move(request)](const std::optional<v1::Cursor>& cursor) {
      Request resumed = request;
      if (cursor) *resumed.mutable_resume_from() = *cursor;
      return resumed.SerializeAsString();
    };
    auto decode = [on_change = std::move(on_change)](const Change<std::string>& raw) {
      Change<Record> change{raw.type, {}, raw.revision, raw.cursor, raw.missed};
      if (!change.record.ParseFromString(raw.record)) change = {ChangeType::kGap};
      if (on_change) on_change(change);
    };
    return engine_->Subscribe(
        std::make_shared<Watch>(&MethodTaking<Request>(), std::move(encode), std::move(options),
                                has_records, timeout_, std::move(decode), std::move(done)),
        std::move(topic));
  }

  // An empty id would select everything. Refuses it as the server refuses any other bad id.
  Subscription RefuseEmptyId(absl::string_view what, StatusCallback done) const {
    return Refuse(Invalid(what, " id is empty"), std::move(done));
  }

  Subscription Refuse(absl::Status why, StatusCallback done) const {
    engine_->delivery().Push({StatusOnly(std::move(done)), std::move(why)});
    return {};
  }

  template <typename Request>
  static void SetPage(PageOptions page, Request& request) {
    request.mutable_page()->set_limit(page.limit);
    request.mutable_page()->set_token(std::move(page.token));
  }

  template <typename Record>
  static std::vector<Record> ToVector(google::protobuf::RepeatedPtrField<Record>& records) {
    return {std::make_move_iterator(records.begin()), std::make_move_iterator(records.end())};
  }

  template <typename Record>
  static Page<Record> ToPage(google::protobuf::RepeatedPtrField<Record>& records,
                             const v1::PageInfo& info) {
    return {ToVector(records), info.next_token(), info.revision()};
  }

 private:
  void Submit(Call call, Completion on_loop, Completion done) const {
    call.timeout = timeout_;
    if (MustRunOnce(call.kind)) call.fence = fence_;
    call.needs_api_2 = needs_api_2_ || call.fence;
    call.at = at_;
    call.on_loop = std::move(on_loop);
    call.done = std::move(done);
    engine_->Submit(std::move(call));
  }

  std::shared_ptr<Engine> engine_;
  absl::Duration timeout_;
  std::shared_ptr<const v1::Fence> fence_;
  std::shared_ptr<const v1::Instant> at_;
  bool needs_api_2_ = false;
};

}  // namespace gcs::client
