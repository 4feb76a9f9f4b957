#include <google/protobuf/descriptor.pb.h>

#include <set>

#include "base/files.h"
#include "base/random.h"
#include "gcs/v1/kv.pb.h"
#include "gcs/v1/session.pb.h"
#include "proto/methods.h"
#include "tests/support/cluster_test.h"

namespace gcs {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Speaks the stream's protocol by hand, as a client in another language would.
class SessionTest : public ClusterTest, private client::Transport::Listener {
 protected:
  void Open(const std::string& client_id = "raw") {
    stream_ = network_.Open("", *this);
    closed_.reset();
    v1::ClientFrame frame;
    frame.mutable_hello()->set_client_id(client_id);
    Send(frame);
  }

  void Send(const v1::ClientFrame& frame) {
    stream_->Write(frame);
    loop_.RunUntilIdle();
  }

  v1::Reply Run(int method, std::string request, uint64_t sequence, uint64_t lowest_awaited = 0) {
    v1::ClientFrame frame;
    frame.set_lowest_awaited(lowest_awaited);
    frame.set_credit(kMiB);
    v1::Call& call = *frame.add_calls();
    call.set_sequence(sequence);
    call.set_method(method);
    call.set_request(std::move(request));
    replies_.clear();
    Send(frame);
    EXPECT_EQ(replies_.size(), 1);
    return replies_.at(0);
  }

  int NumberOf(const std::string& method) const {
    return static_cast<int>(std::ranges::find(welcome_.methods(), method) -
                            welcome_.methods().begin());
  }

  // Mostly with values that exist or fit, so that calls get past their first check.
  static void FillAtRandom(Message& message, Random& random, int depth = 0) {
    const auto& fields = *message.GetReflection();
    for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
      const FieldDescriptor* field = message.GetDescriptor()->field(i);
      if (field->name() == "wait_ms") continue;  // Each reply is awaited.
      const bool rare = field->name().starts_with("if_") || field->name() == "page";
      if (random.Below(10) < (rare ? 9 : 3)) continue;
      const uint64_t numbers[] = {0, 1, 2, 3, 500, 1000, UINT64_MAX};
      const uint64_t number = numbers[random.Below(std::size(numbers))];
      const bool many = field->is_repeated();
#define SET(Type, value) \
  (many ? fields.Add##Type(&message, field, value) : fields.Set##Type(&message, field, value))
      switch (field->cpp_type()) {
        case FieldDescriptor::CPPTYPE_STRING:
          SET(String,
              random.Below(50) == 0 ? std::string(70'000, 'x') : absl::StrCat(random.Below(12)));
          break;
        case FieldDescriptor::CPPTYPE_UINT64:
          SET(UInt64, number);
          break;
        case FieldDescriptor::CPPTYPE_INT64:
          SET(Int64, static_cast<int64_t>(number));
          break;
        case FieldDescriptor::CPPTYPE_INT32:
          SET(Int32, static_cast<int32_t>(number));
          break;
        case FieldDescriptor::CPPTYPE_UINT32:
          SET(UInt32, number);
          break;
        case FieldDescriptor::CPPTYPE_DOUBLE:
          SET(Double, static_cast<double>(number));
          break;
        case FieldDescriptor::CPPTYPE_BOOL:
          SET(Bool, number % 2 == 0);
          break;
        case FieldDescriptor::CPPTYPE_ENUM:
          SET(EnumValue, static_cast<int>(random.Below(1 + random.Below(8))));
          break;
        case FieldDescriptor::CPPTYPE_MESSAGE:
          if (depth < 4)
            FillAtRandom(many ? *fields.AddMessage(&message, field)
                              : *fields.MutableMessage(&message, field),
                         random, depth + 1);
          break;
        default:
          FAIL() << field->full_name();
      }
#undef SET
    }
  }

  v1::Welcome welcome_;
  std::vector<v1::Reply> replies_;
  std::optional<absl::Status> closed_;
  std::unique_ptr<client::Transport::Stream> stream_;

 private:
  void OnFrame(v1::ServerFrame& frame) override {
    if (frame.has_welcome()) welcome_ = frame.welcome();
    replies_.insert(replies_.end(), frame.replies().begin(), frame.replies().end());
  }
  void OnWritten() override {}
  void OnClosed(const absl::Status& status) override { closed_ = status; }
};

TEST_F(SessionTest, EveryDeclaredMethodHasARuleAKindAndARequestOfItsOwn) {
  Open();
  google::protobuf::FileDescriptorSet declared;
  ASSERT_TRUE(declared.ParseFromString(Must(ReadFile("proto/descriptors.binpb"))));
  std::vector<std::string> methods;
  std::set<std::string> requests;
  for (const auto& file : declared.file()) {
    for (const auto& service : file.service()) {
      if (service.name() == "SessionService") continue;
      for (const auto& method : service.method()) {
        methods.push_back(absl::StrCat("gcs.v1.", service.name(), ".", method.name()));
        EXPECT_TRUE(requests.insert(method.input_type()).second) << method.input_type();
        const v1::MethodKind kind = method.options().GetExtension(v1::kind);
        EXPECT_NE(kind, v1::METHOD_KIND_UNSPECIFIED);
        EXPECT_EQ(kind == v1::METHOD_KIND_WATCH, method.server_streaming());
      }
    }
  }
  EXPECT_THAT(welcome_.methods(), testing::UnorderedElementsAreArray(methods));
}

TEST_F(SessionTest, NoRequestEndsTheServerAndARefusedOneLeavesNoTrace) {
  options_.dead_nodes.rows = options_.finished_jobs.rows = options_.dead_workers.rows = 1;
  options_.dead_actors.rows = options_.finished_tasks.rows = options_.task_events.rows = 1;
  RestartServer();
  Open();
  Random random(3);
  std::set<int> succeeded;
  const auto& pool = *google::protobuf::DescriptorPool::generated_pool();
  for (uint64_t sequence = 1; sequence <= 30'000; ++sequence) {
    const int number = static_cast<int>(random.Below(welcome_.methods_size()));
    const auto* type = pool.FindMethodByName(welcome_.methods(number))->input_type();
    const std::unique_ptr<Message> request(
        google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
    FillAtRandom(*request, random);
    const std::string bytes =
        random.Below(20) == 0 ? random.Bytes(random.Below(9)) : request->SerializeAsString();
    const size_t batches = storage_.batches;
    if (Run(number, bytes, sequence, sequence).code() == 0) {
      succeeded.insert(number);
    } else {
      ASSERT_EQ(storage_.batches, batches) << welcome_.methods(number) << request->DebugString();
    }
    v1::ClientFrame cancel;
    cancel.add_cancels(sequence);
    Send(cancel);
    if (sequence % 100 == 0) loop_.Advance(absl::Milliseconds(100));
  }
  // Chance does not find a lease's token or an actor's name, but it has to reach most rules.
  EXPECT_GE(succeeded.size(), welcome_.methods_size() * 4 / 5);
  const std::vector<std::string> before = DumpState();
  CrashServer();
  Must(StartServer());
  EXPECT_EQ(DumpState(), before);
}

TEST_F(SessionTest, ACallThatIsNoLongerAwaitedIsNotRun) {
  Open();
  v1::PutKeyRequest put;
  put.set_namespace_("ns");
  put.set_key("k");
  const int method = NumberOf("gcs.v1.KeyValueService.Put");
  EXPECT_EQ(Run(method, put.SerializeAsString(), 5, 5).code(), 0);
  RestartServer();
  Open();
  put.set_value("stale");
  EXPECT_THAT(Run(method, put.SerializeAsString(), 4).body(), HasSubstr("no longer awaited"));
  EXPECT_EQ(Value("k"), "");
}

TEST_F(SessionTest, AnUnknownMethodIsRefusedAndTheStreamGoesOn) {
  Open();
  EXPECT_EQ(Run(9999, "", 1).code(), static_cast<int>(Code::kUnimplemented));
  EXPECT_FALSE(closed_);
}

TEST_F(SessionTest, ABreachOfTheProtocolEndsTheStreamWithTheCause) {
  Open("");
  EXPECT_FAILS(closed_.value(), kInvalidArgument, "client id is empty");

  Open();
  v1::ClientFrame frame;
  frame.add_calls()->set_sequence(1);
  frame.mutable_calls(0)->set_total_size(UINT64_MAX);
  Send(frame);
  EXPECT_FAILS(closed_.value(), kInvalidArgument, "the limit is");
}

}  // namespace
}  // namespace gcs
