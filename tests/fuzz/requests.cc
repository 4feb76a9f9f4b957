// An input is a series of events at one new server: calls of both protocols, messages on the
// syncer's stream, answers of raylets and workers, callers that give up, and time that passes. No
// socket is opened. At the end, what the server has stored must load again.

#include "base/log.h"
#include "base/program.h"
#include "server/app/core.h"
#include "server/native/session.h"
#include "server/ray/front.h"
#include "storage/local/memory_backend.h"
#include "testing/manual_loop.h"
#include "tests/fuzz/choices.h"
#include "tests/support/fake_call.h"
#include "tests/support/ray_messages.h"
#include "tests/support/scripted_peers.h"

namespace gcs {
namespace {

using google::protobuf::Message;

std::string Encode(const google::protobuf::Descriptor& type, Choices& choices) {
  if (choices.Below(8) == 7) return choices.Bytes();
  const std::unique_ptr<Message> message(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(&type)->New());
  choices.Fill(*message);
  return message->SerializeAsString();
}

class Server final : rpc::Session::Link {
 public:
  explicit Server(storage::MemoryContents& contents) {
    control::Options options;
    options.dead_nodes.rows = options.finished_jobs.rows = options.dead_workers.rows = 1;
    options.dead_actors.rows = options.removed_groups.rows = options.task_events.rows = 1;
    auto core =
        Core::Load(loop_, random_, {loop_, loop_}, storage::OpenMemory(loop_, &contents), options,
                   {.ready = [this] { front_ = *core_->AddRay(peers_, {}); }, .failed = nullptr});
    GCS_CHECK(core.ok());
    core_ = *std::move(core);
    GCS_CHECK(core_->Start().ok());
    loop_.RunUntilIdle();
  }

  // A raylet with an actor and a group on their way, under the ids that Choices favours. Few inputs
  // would get this far by themselves.
  void Populate() {
    const auto id = [](ray::IdKind kind) { return std::string(kind.size, 'a'); };
    ray::wire::RegisterNodeRequest node = ray::NewRaylet(1, 4);
    node.mutable_node_info()->set_node_id(id(ray::kNodeId));
    ray::wire::Address owner = ray::AddressOf(1, 100);
    owner.set_node_id(id(ray::kNodeId));
    const auto send = [this](const Message& request) {
      CallRay(MethodTaking(*request.GetDescriptor()), request.SerializeAsString());
      loop_.RunUntilIdle();
    };
    send(node);
    send(ray::NewJob(1));
    send(ray::NewActor<ray::wire::RegisterActorRequest>(1, owner, 1));
    send(ray::NewActor<ray::wire::CreateActorRequest>(1, owner, 1));
    send(ray::NewGroup(1, 2, ray::wire::PACK));
  }

  void Play(Choices& choices) {
    const size_t action = choices.Below(16);
    if (action < 4) {
      CallOurs(choices);
    } else if (action < 9) {
      static const auto methods = ray::UnaryMethods();
      const auto& method = *methods[choices.Below(methods.size())];
      CallRay(method, Encode(*method.input_type(), choices));
    } else if (action < 12) {
      AnswerForPeer(choices);
    } else if (action == 12) {
      Sync(choices);
    } else if (action == 13 && !calls_.empty()) {
      calls_.erase(std::next(calls_.begin(), static_cast<int>(choices.Below(calls_.size()))));
    } else if (action == 14) {
      v1::ClientFrame frame;
      choices.Fill(frame);
      Send(frame);
    } else {
      // The server's ticks in that time would show nothing that its first ones do not.
      loop_.Advance(absl::Milliseconds(50) * choices.Below(5));
      loop_.Freeze(absl::Seconds(1) * choices.Below(32));
    }
    loop_.RunUntilIdle();
  }

 private:
  void CallOurs(Choices& choices) {
    const std::vector<rpc::Method>& methods = core_->dispatcher().methods();
    v1::ClientFrame frame;
    v1::Call& call = *frame.add_calls();
    call.set_sequence(++sequence_);
    call.set_method(choices.Below(methods.size()));
    call.set_request(Encode(*methods[call.method()].request->GetDescriptor(), choices));
    frame.set_credit(kMiB);
    Send(frame);
  }

  void Send(v1::ClientFrame& frame) {
    if (std::exchange(is_closed_, false)) {
      session_.emplace(core_->dispatcher(), static_cast<Link&>(*this));
      frame.mutable_hello()->set_client_id("client");
    }
    session_->OnFrame(frame);
  }

  void CallRay(const google::protobuf::MethodDescriptor& method, std::string request) {
    calls_.emplace_back(loop_, *front_, PathOf(method), FakeCall::Options())
        .Send(std::move(request));
  }

  void AnswerForPeer(Choices& choices) {
    if (peers_.open.empty()) return;
    const auto chosen =
        std::next(peers_.open.begin(), static_cast<int>(choices.Below(peers_.open.size())));
    const ray::ScriptedPeers::Call call = std::move(peers_.open.extract(chosen).mapped());
    if (choices.Below(4) < 3) return call.done(Encode(*call.method->output_type(), choices));
    call.done(absl::Status(static_cast<absl::StatusCode>(1 + choices.Below(16)), "failed"));
  }

  void Sync(Choices& choices) {
    namespace sync = ray::wire::syncer;
    const size_t node = choices.Below(streams_.size());
    const std::string node_id(ray::kNodeId.size, static_cast<char>('a' + node));
    std::unique_ptr<FakeCall>& stream = streams_[node];
    if (!stream || stream->status || choices.Below(8) == 7) {
      stream = std::make_unique<FakeCall>(loop_, *front_, ray::Syncer::kPath,
                                          FakeCall::Options{{{"node_id", ray::Hex(node_id)}}});
    }
    if (choices.Below(4) == 3)
      return stream->Send(Encode(*sync::RaySyncMessageBatch::descriptor(), choices));
    sync::RaySyncMessageBatch batch;
    sync::RaySyncMessage& message = *batch.add_messages();
    message.set_node_id(node_id);
    message.set_version(static_cast<int64_t>(++sequence_));
    message.set_sync_message(Encode(*sync::ResourceViewSyncMessage::descriptor(), choices));
    stream->Send(batch.SerializeAsString());
  }

  void Read() override {}
  void Write(const v1::ServerFrame& /*frame*/) override {
    loop_.Post([this] { session_->OnWritten(); });
  }
  void Close(const absl::Status& /*status*/) override { is_closed_ = true; }

  ManualLoop loop_;
  Random random_{1};
  ray::ScriptedPeers peers_;
  std::unique_ptr<Core> core_;
  ray::Front* front_ = nullptr;
  std::optional<rpc::Session> session_;
  bool is_closed_ = true;
  uint64_t sequence_ = 0;
  std::list<FakeCall> calls_;
  std::array<std::unique_ptr<FakeCall>, 2> streams_;
};

// Building a whole server again would take most of an input's time.
void CheckThatItLoads(storage::MemoryContents& contents) {
  ManualLoop loop;
  Random random(1);
  control::Tables tables(random, {});
  GCS_CHECK(
      state::Committer(loop, tables.durable, storage::OpenMemory(loop, &contents)).Recover().ok());
}

}  // namespace
}  // namespace gcs

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  gcs::SetUpProgram();
  gcs::SetLogSink([](gcs::Severity /*severity*/, absl::string_view /*line*/) {});
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  gcs::storage::MemoryContents contents;
  gcs::Choices choices(data, size);
  // Some inputs go on with a server that has restarted.
  for (bool is_first = true; !choices.empty(); is_first = false) {
    gcs::Server server(contents);
    if (is_first && choices.Below(2) == 0) server.Populate();
    do {
      server.Play(choices);
    } while (!choices.empty() && choices.Below(64) != 63);
  }
  gcs::CheckThatItLoads(contents);
  return 0;
}
