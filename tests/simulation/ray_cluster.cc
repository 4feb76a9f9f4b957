#include "tests/simulation/ray_cluster.h"

#include "base/log.h"
#include "server/ray/convert/records.h"
#include "server/schema/actors.h"
#include "server/schema/groups.h"
#include "server/schema/nodes.h"
#include "tests/support/ray_messages.h"

namespace gcs::simulation {
namespace {

namespace wire = ray::wire;
using ray::IdOf;

// With two bundles each, they come to two raylets' CPUs.
constexpr int kMostActors = 4;
constexpr size_t kMostGroups = 2;

}  // namespace

RayCluster::RayCluster(Universe& universe, PeerNetwork& network, std::deque<Host>& hosts)
    : universe_(universe), network_(network), server_(universe, hosts), drivers_{100, 101} {}

void RayCluster::MoveIn() {
  for (int number = 1; number <= 3; ++number) {
    raylets_.emplace_back(universe_, network_, server_, static_cast<Witness&>(*this), number)
        .Start();
  }
  for (const int driver : drivers_) {
    network_.Listen(driver, [this](const auto& /*method*/, const auto& request,
                                   const auto& answer) { OnWaitForActor(request, answer); });
  }
  server_.Call(ray::NewJob(1), Expect("adding a job"));
  while (server_.open_calls() > 0) universe_.Run(absl::Milliseconds(50));
}

void RayCluster::Work() {
  const uint64_t choice = universe_.random.Below(64);
  if (choice < 20) return CreateActor();
  if (choice < 30) return EndActor();
  if (choice < 44) return CreateGroup();
  if (choice < 54) return EndGroup();
  if (choice < 59) return CrashWorker();
  if (choice < 62) return FreezeRaylet();
  choice == 62 ? KillRaylet() : KillDriver();
}

std::function<void(const absl::Status&)> RayCluster::Expect(const char* what,
                                                            std::function<void()> then) {
  return [this, what, then = std::move(then)](const absl::Status& status) {
    complaint_.Update(Within(what, status));
    then();
  };
}

void RayCluster::CreateActor() {
  if (std::ranges::count_if(actors_, [](const auto& one) { return !one.second.is_unwanted; }) ==
      kMostActors)
    return;
  const int number = static_cast<int>(actors_.size()) + 1;
  Actor& actor = actors_[IdOf(ray::kActorId, number)] = {
      drivers_[universe_.random.Below(drivers_.size())], universe_.OneIn(3) ? 0 : -1};
  const wire::Address owner = ray::AddressOf(1, actor.owner);
  // Either call fails if the actor dies meanwhile, which the check has to explain.
  server_.Call(
      ray::NewActor<wire::RegisterActorRequest>(number, owner, actor.max_restarts),
      [=, this, &actor](const absl::Status& /*status*/) {
        actor.is_registered = true;
        server_.Call(ray::NewActor<wire::CreateActorRequest>(number, owner, actor.max_restarts));
      });
}

void RayCluster::EndActor() {
  if (actors_.empty()) return;
  auto& [id, actor] =
      *std::next(actors_.begin(), static_cast<int>(universe_.random.Below(actors_.size())));
  if (!actor.is_registered || std::exchange(actor.is_unwanted, true)) return;
  if (universe_.OneIn(2)) {
    actor.is_unreferenced = true;
    for (const PeerNetwork::Answer& answer : std::exchange(actor.waits, {})) answer("");
    return;
  }
  wire::KillActorViaGcsRequest kill;
  kill.set_actor_id(id);
  kill.set_no_restart(true);
  server_.Call(kill, Expect("killing an actor"));
}

void RayCluster::OnWaitForActor(const std::string& request, const PeerNetwork::Answer& answer) {
  Actor& actor = actors_.at(ray::Unpack<wire::WaitForActorRefDeletedRequest>(request).actor_id());
  actor.is_unreferenced ? answer("") : actor.waits.push_back(answer);
}

void RayCluster::CreateGroup() {
  if (wanted_groups_.size() == kMostGroups) return;
  wanted_groups_.insert(++last_group_);
  server_.Call(ray::NewGroup(last_group_, 2, universe_.OneIn(2) ? wire::PACK : wire::SPREAD),
               Expect("creating a group",
                      [this, group = last_group_] { created_groups_.push_back(group); }));
}

void RayCluster::EndGroup() {
  if (created_groups_.empty()) return;
  std::swap(created_groups_[universe_.random.Below(created_groups_.size())],
            created_groups_.back());
  wanted_groups_.erase(created_groups_.back());
  server_.Call(ray::EndOfGroup(created_groups_.back()), Expect("removing a group"));
  created_groups_.pop_back();
}

void RayCluster::CrashWorker() {
  Raylet& raylet = raylets_[universe_.random.Below(raylets_.size())];
  if (raylet.workers().empty()) return;
  const auto [number, worker] = *raylet.workers().rbegin();
  Log(Severity::kInfo, "worker ", number, " crashes");
  // One that has no actor yet may have been promised to any.
  for (auto& [id, actor] : actors_)
    actor.losses += worker.actor_id.empty() || worker.actor_id == id ? 1 : 0;
  raylet.EndWorker(number);
}

void RayCluster::FreezeRaylet() {
  const int number = raylets_[universe_.random.Below(raylets_.size())].number();
  Log(Severity::kInfo, "raylet ", number, " freezes");
  network_.SetFrozen(number, true);
  // Longer than a call's deadline, and shorter than it takes to be declared dead.
  universe_.After(universe_.UpTo(absl::Seconds(universe_.OneIn(3) ? 20 : 2)),
                  [this, number] { network_.SetFrozen(number, false); });
}

void RayCluster::KillRaylet() {
  Raylet& raylet = raylets_.back();
  if (!raylet.is_alive()) return;
  Log(Severity::kInfo, "raylet ", raylet.number(), " dies");
  for (const auto& [number, worker] : raylet.workers()) {
    for (auto& [id, actor] : actors_)
      actor.losses += worker.actor_id.empty() || worker.actor_id == id ? 1 : 0;
  }
  raylet.Kill();
}

void RayCluster::KillDriver() {
  if (drivers_.size() == 1) return;
  const int driver = drivers_.back();
  drivers_.pop_back();
  Log(Severity::kInfo, "driver ", driver, " dies");
  for (auto& [id, actor] : actors_) actor.is_unwanted |= actor.owner == driver;
  network_.Close(driver);
  server_.Call(ray::EndOfWorker(ray::AddressOf(1, driver)));
}

std::optional<int> RayCluster::FindRoom() {
  for (const Raylet& raylet : raylets_) {
    if (raylet.is_alive() && raylet.free_cpus() > 0) return raylet.number();
  }
  return std::nullopt;
}

void RayCluster::OnActorStarted(const std::string& actor_id) {
  for (const Raylet& raylet : raylets_) {
    for (const auto& [number, worker] : raylet.workers()) {
      if (worker.actor_id == actor_id)
        complaint_.Update(DataLoss("actor ", actor_id, " runs twice"));
    }
  }
}

void RayCluster::OnActorStoppedByServer(const std::string& actor_id) {
  if (!actors_.at(actor_id).is_unwanted)
    complaint_.Update(DataLoss("actor ", actor_id, " was stopped without a cause"));
}

absl::Status RayCluster::Check(const state::Database& leader) const {
  GCS_RETURN_IF_ERROR(complaint_);
  if (!std::ranges::all_of(actors_, [](const auto& one) { return one.second.is_registered; }) ||
      created_groups_.size() < wanted_groups_.size()) {
    return Unavailable("a registration is still under way");
  }
  for (const Raylet& raylet : raylets_) {
    if (control::IsLive(leader.Find(control::kNodes, IdOf(ray::kNodeId, raylet.number()))) !=
        raylet.is_alive()) {
      return DataLoss("raylet ", raylet.number(), " is not known to be ",
                      raylet.is_alive() ? "alive" : "dead");
    }
    if (raylet.queued_leases() > 0)
      return DataLoss("raylet ", raylet.number(), " has a lease request that waits for ever");
  }
  GCS_RETURN_IF_ERROR(CheckActors(leader));
  GCS_RETURN_IF_ERROR(CheckGroups(leader));
  return server_.open_calls() == 0 ? absl::OkStatus()
                                   : Unavailable("a call of Ray's gets no answer");
}

absl::Status RayCluster::CheckActors(const state::Database& leader) const {
  std::map<std::string, std::string> expected;
  for (const auto& [id, actor] : actors_) {
    const v1::Actor record = control::kActors.Decode(leader.Find(control::kActors, id));
    const v1::ActorDeathCause::Reason reason = record.death_cause().reason();
    const bool has_crashed = actor.max_restarts == 0 && actor.losses > 0 &&
                             (reason == v1::ActorDeathCause::REASON_WORKER_DIED ||
                              reason == v1::ActorDeathCause::REASON_NODE_DIED);
    if (record.state() !=
            (actor.is_unwanted || has_crashed ? v1::ACTOR_STATE_DEAD : v1::ACTOR_STATE_ALIVE) ||
        record.num_restarts() > static_cast<uint64_t>(actor.losses)) {
      return DataLoss("actor ", id, " has no cause to be ", record.ShortDebugString());
    }
    if (record.state() == v1::ACTOR_STATE_ALIVE) expected[record.address().worker_id()] = id;
  }
  std::map<std::string, std::string> leased;
  for (const Raylet& raylet : raylets_) {
    for (const auto& [number, worker] : raylet.workers())
      leased[IdOf(ray::kWorkerId, number)] = worker.actor_id;
  }
  if (leased == expected) return absl::OkStatus();
  return DataLoss("the raylets have leased ", leased.size(), " workers, and not those of the ",
                  expected.size(), " live actors");
}

absl::Status RayCluster::CheckGroups(const state::Database& leader) const {
  // With the node's id, and whether it is committed.
  using Held = std::set<std::tuple<Raylet::BundleId, std::string, bool>>;
  Held expected;
  for (const int number : wanted_groups_) {
    const auto group =
        control::kGroups.Decode(leader.Find(control::kGroups, IdOf(ray::kGroupId, number)));
    if (group.state() != v1::PLACEMENT_GROUP_STATE_CREATED)
      return DataLoss("a group that fits is not placed: ", group.ShortDebugString());
    for (const v1::Bundle& bundle : group.bundles())
      expected.insert({{group.id(), bundle.index()}, bundle.node_id(), true});
  }
  Held held;
  for (const Raylet& raylet : raylets_) {
    for (const auto& [bundle, is_committed] : raylet.bundles())
      held.emplace(bundle, IdOf(ray::kNodeId, raylet.number()), is_committed);
  }
  if (held == expected) return absl::OkStatus();
  return DataLoss("the raylets hold ", held.size(), " bundles, and not the ", expected.size(),
                  " of the groups");
}

}  // namespace gcs::simulation
