#include "tests/simulation/nemesis.h"

#include <algorithm>

#include "base/log.h"
#include "server/app/core.h"

namespace gcs::simulation {
namespace {

bool Leads(const Host& host) { return host.core() != nullptr && host.core()->env().role.leads; }

}  // namespace

void Nemesis::Run(absl::Duration duration) {
  store_.is_flaky = !universe_.OneIn(4);
  for (const absl::Duration end = universe_.now() + duration; universe_.now() < end;) {
    if (universe_.OneIn(2)) lagging_replica_ = store_.data();
    universe_.Run(universe_.UpTo(absl::Milliseconds(universe_.OneIn(3) ? 100 : 2000)));
    Strike();
  }
  store_.is_flaky = false;
}

void Nemesis::Strike() {
  Host& host = ChooseHost();
  const auto announce = [&](const char* fault) {
    Log(Severity::kInfo, "fault: ", fault, ", with ", host.address(), " chosen");
  };
  switch (universe_.random.Below(11)) {
    case 0:
      return announce("kill"), Kill(host, /*is_clean=*/false);
    case 1:
      return announce("stop"), Kill(host, /*is_clean=*/true);
    case 2:
      return announce("freeze"), Freeze(host, Span());
    case 3:
      return announce("cut off"), Raise(host.is_cut_off);
    case 4:
      return announce("outage"), Raise(store_.is_down);
    case 5:
      return announce("full"), Raise(store_.is_full);
    case 6:
    case 7:
      return RollBack(lagging_replica_);
    case 8:
      return RollBack({});
    default:
      return announce("broken stream"), network_.BreakOneStream();
  }
}

Host& Nemesis::ChooseHost() {
  const auto leader = std::ranges::find_if(hosts_, Leads);
  if (leader != hosts_.end() && !universe_.OneIn(3)) return *leader;
  return hosts_[universe_.random.Below(hosts_.size())];
}

void Nemesis::Kill(Host& host, bool is_clean) {
  if (is_clean) {
    host.Resign();
    universe_.Run(absl::Milliseconds(10));
  }
  host.Kill();
  universe_.After(Span(), [&host] {
    if (!host.is_running()) host.Start();
  });
}

void Nemesis::Freeze(Host& host, absl::Duration span) {
  host.SetFrozen(true);
  universe_.After(span, [&host] { host.SetFrozen(false); });
}

void Nemesis::Raise(bool& flag) {
  if (!std::exchange(flag, true)) universe_.After(Span(), [&flag] { flag = false; });
}

bool Nemesis::CanRepair() const {
  const auto leader = std::ranges::find_if(hosts_, Leads);
  return std::ranges::count_if(hosts_, Leads) == 1 && leader->core()->env().role.HoldsLease() &&
         !leader->is_frozen() && !leader->is_cut_off && !store_.is_down && !store_.is_full;
}

void Nemesis::RollBack(Store::Data data) {
  if (!ruthless_ && !CanRepair()) return;
  Log(Severity::kInfo, "fault: back to revision ", data.head.position.revision);
  store_.Become(std::move(data));
  if (ruthless_) {
    // Often past the grace in which only the leader may repair the store.
    if (universe_.OneIn(2)) Freeze(ChooseHost(), universe_.UpTo(absl::Seconds(12)));
    return;
  }
  const bool was_flaky = std::exchange(store_.is_flaky, false);
  const Revision stored = std::ranges::find_if(hosts_, Leads)->core()->env().durable.durable();
  // Up to one call of the leader's is hanging, and the rest of the grace is left for the repair.
  for (int step = 0; step < 60; ++step) {
    universe_.Run(absl::Milliseconds(50));
    if (store_.data().head.position.revision > stored) break;
  }
  store_.is_flaky = was_flaky;
}

}  // namespace gcs::simulation
