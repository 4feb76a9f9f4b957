// An input is a series of calls of both protocols to one new server, with time passing between
// them. No socket is opened. At the end, what the server has stored must load again.

#include "base/log.h"
#include "base/program.h"
#include "net/grpc_loop.h"
#include "server/native/session.h"
#include "server/ray/front.h"
#include "server/ray/transport/routes.h"
#include "server/ray/unary.h"
#include "storage/local/memory_backend.h"
#include "tests/fuzz/choices.h"
#include "tests/support/manual_loop.h"

namespace gcs {
namespace {

class Server final : rpc::Session::Link, ray::AnyCall::Line {
 public:
  explicit Server(storage::MemoryContents& contents) {
    control::Options options;
    options.dead_nodes.rows = options.finished_jobs.rows = options.dead_workers.rows = 1;
    options.dead_actors.rows = options.removed_groups.rows = options.task_events.rows = 1;
    auto core =
        control::Core::Recover(loop_, random_, storage::OpenMemory(loop_, &contents), options,
                               {.ready = [this] { OnReady(); }, .failed = nullptr});
    GCS_CHECK(core.ok());
    core_ = *std::move(core);
    loop_.RunUntilIdle();
  }

  ~Server() override {
    for (const auto& call : ray_calls_) call->Cancel();
  }

  void Play(Choices& choices) {
    const size_t action = choices.Below(16);
    if (action < 6) {
      CallOurs(choices, /*is_raw=*/action == 0);
    } else if (action < 14) {
      CallRays(choices, /*is_raw=*/action == 6);
    } else if (action == 14) {
      v1::ClientFrame frame;
      choices.Fill(frame);
      Send(frame);
    } else {
      loop_.Advance(absl::Milliseconds(50) * choices.Below(256));
    }
    loop_.RunUntilIdle();
  }

 private:
  void OnReady() {
    dispatcher_.emplace(*core_, loop_);
    front_ = *ray::Front::Create(core_->world(), unused_loop_, loop_, {}, {});
    front_->Stop();  // So that it calls nobody.
  }

  static std::string Encode(google::protobuf::Message& request, Choices& choices, bool is_raw) {
    if (is_raw) return choices.Bytes();
    choices.Fill(request);
    return request.SerializeAsString();
  }

  void CallOurs(Choices& choices, bool is_raw) {
    v1::ClientFrame frame;
    v1::Call& call = *frame.add_calls();
    call.set_sequence(++sequence_);
    call.set_method(choices.Below(dispatcher_->methods().size()));
    const std::unique_ptr<google::protobuf::Message> request(
        dispatcher_->methods()[call.method()].request->New());
    call.set_request(Encode(*request, choices, is_raw));
    frame.set_credit(kMiB);
    Send(frame);
  }

  void Send(v1::ClientFrame& frame) {
    if (std::exchange(is_closed_, false)) {
      session_.emplace(*dispatcher_, static_cast<Link&>(*this));
      frame.mutable_hello()->set_client_id("client");
    }
    session_->OnFrame(frame);
  }

  void CallRays(Choices& choices, bool is_raw) {
    static const auto methods = ray::UnaryMethods();
    const auto& method = *methods[choices.Below(methods.size())];
    const ray::Routes::Route& route = *front_->routes().Find(method.input_type());
    const std::shared_ptr<ray::AnyCall> call = route.make();
    if (!call->any_request().ParseFromString(Encode(call->any_request(), choices, is_raw))) return;
    ray_calls_.push_back(call);
    call->Attach(*this, method);
    route.handle(call);
  }

  void Read() override {}
  void Write(const v1::ServerFrame& /*frame*/) override {
    loop_.Post([this] { session_->OnWritten(); });
  }
  void Close(const absl::Status& /*status*/) override { is_closed_ = true; }
  void Answer(const absl::Status& /*status*/) override {}
  void AnswerEncoded(std::string /*reply*/) override {}

  ManualLoop loop_;
  GrpcLoop unused_loop_{std::make_unique<grpc::CompletionQueue>()};
  Random random_{1};
  std::unique_ptr<control::Core> core_;
  std::optional<rpc::Dispatcher> dispatcher_;
  std::unique_ptr<ray::Front> front_;
  std::optional<rpc::Session> session_;
  bool is_closed_ = true;
  uint64_t sequence_ = 0;
  std::vector<std::shared_ptr<ray::AnyCall>> ray_calls_;
};

}  // namespace
}  // namespace gcs

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  gcs::SetUpProgram();
  gcs::SetLogSink([](gcs::Severity /*severity*/, absl::string_view /*line*/) {});
  static const grpc::CompletionQueue* const keeps_grpc_set_up = new grpc::CompletionQueue();
  return keeps_grpc_set_up == nullptr ? 1 : 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  gcs::storage::MemoryContents contents;
  {
    gcs::Server server(contents);
    for (gcs::Choices choices(data, size); !choices.empty();) server.Play(choices);
  }
  const gcs::Server restarted(contents);
  return 0;
}
