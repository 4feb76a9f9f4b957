#include "tests/support/ray_test.h"

#include "absl/strings/str_join.h"
#include "accessors/actor_info_accessor.h"
#include "accessors/placement_group_info_accessor.h"
#include "server/app/core.h"
#include "server/ray/convert/records.h"
#include "server/ray/front.h"

namespace gcs::ray {
namespace {

std::string Describe(const ScriptedPeers::Call& call) {
  return absl::StrCat(call.method->name(), " ", call.port);
}

}  // namespace

RayTest::RayTest() {
  on_ready_ = [this] {
    Front* front = Must(core().AddRay(peers_, front_options_));
    front_ = front;
    has_started_ = false;
    front->Start([this](const absl::Status& status) { has_started_ = status.ok(); });
  };
  on_crash_ = [this] { calls_.clear(); };
}

RayTest::~RayTest() {
  CrashServer();
  on_crash_ = [] {};
}

RayTest::OpenCall RayTest::Send(const google::protobuf::Message& request, absl::Duration timeout) {
  return SendEncoded(*request.GetDescriptor(), request.SerializeAsString(), timeout);
}

RayTest::OpenCall RayTest::SendEncoded(const google::protobuf::Descriptor& type,
                                       std::string request, absl::Duration timeout) {
  const auto call = calls_.emplace(calls_.end(), loop_, *front_, PathOf(MethodTaking(type)),
                                   FakeCall::Options{.timeout = timeout});
  call->Send(std::move(request));
  loop_.RunUntilIdle();
  return call;
}

RayTest::OpenCall RayTest::SendAsHead(int node, const google::protobuf::Message& request,
                                      absl::Duration timeout) {
  const HeadTag tag{IdOf(kNodeId, node), /*server_pid=*/node};
  const auto call =
      calls_.emplace(calls_.end(), loop_, *front_, PathOf(MethodTaking(*request.GetDescriptor())),
                     FakeCall::Options{{{rpc::kHeadKey, tag.ToString()}}, timeout});
  call->Send(request.SerializeAsString());
  loop_.RunUntilIdle();
  return call;
}

RayTest::OpenCall RayTest::Begin(const google::protobuf::Message& request) {
  const auto call =
      calls_.emplace(calls_.end(), loop_, *front_, PathOf(MethodTaking(*request.GetDescriptor())),
                     FakeCall::Options());
  call->Send(request.SerializeAsString());
  return call;
}

RayTest::OpenCall RayTest::OpenSyncStream(int node) {
  return calls_.emplace(calls_.end(), loop_, *front_, "/ray.rpc.syncer.RaySyncer/StartSync",
                        FakeCall::Options{{{"node_id", Hex(IdOf(kNodeId, node))}}});
}

void RayTest::GiveUp(OpenCall call) {
  calls_.erase(call);
  loop_.RunUntilIdle();
}

size_t RayTest::CountOpen(const std::string& method) const {
  return std::ranges::count_if(
      peers_.open, [&](const auto& call) { return call.second.method->name() == method; });
}

bool RayTest::IsOpen(const std::string& description) {
  return std::ranges::any_of(
      peers_.open, [&](const auto& call) { return Describe(call.second) == description; });
}

absl::Status RayTest::Outcome(OpenCall call) {
  if (!call->status) throw std::runtime_error(absl::StrCat(call->path(), " is still open"));
  if (!call->status->ok()) return *call->status;
  return StatusIn<AnyReply>(Unpack<AnyReply>(*call->reply));
}

std::vector<std::string> RayTest::Open() {
  loop_.RunUntilIdle();
  std::vector<std::string> descriptions;
  for (const auto& [number, call] : peers_.open) {
    const std::string& name = call.method->name();
    if (name != "Check" && name != "GetResourceLoad") descriptions.push_back(Describe(call));
  }
  return descriptions;
}

std::map<uint64_t, ScriptedPeers::Call>::iterator RayTest::Locate(const std::string& description) {
  loop_.RunUntilIdle();
  const auto found = std::ranges::find_if(
      peers_.open, [&](const auto& entry) { return Describe(entry.second) == description; });
  if (found != peers_.open.end()) return found;
  throw std::runtime_error("no '" + description + "' among: " + absl::StrJoin(Open(), ", "));
}

const ScriptedPeers::Call& RayTest::Find(const std::string& description) {
  return Locate(description)->second;
}

void RayTest::Answer(const std::string& description, absl::StatusOr<std::string> answer) {
  peers_.open.extract(Locate(description)).mapped().done(std::move(answer));
  loop_.RunUntilIdle();
}

v1::Actor RayTest::Actor(int number) {
  return Must(CALL(v1::Actor, store().Actors().AsyncGet(IdOf(kActorId, number), done)));
}

v1::PlacementGroup RayTest::Group(int number) {
  return Must(
      CALL(v1::PlacementGroup, store().PlacementGroups().AsyncGet(IdOf(kGroupId, number), done)));
}

}  // namespace gcs::ray
