#include "tests/simulation/run.h"

#include "accessors/key_value_accessor.h"
#include "base/bytes.h"
#include "base/log.h"
#include "client/remote/remote.h"
#include "server/app/core.h"
#include "server/state/table.h"
#include "tests/faults/traffic.h"
#include "tests/simulation/coordinators.h"
#include "tests/simulation/nemesis.h"
#include "tests/simulation/ray_cluster.h"
#include "tests/simulation/tenants.h"

namespace gcs::simulation {
namespace {

constexpr absl::Duration kFaultsFor = absl::Seconds(12);
// For the faults to end, and for a silent node to die after all its graces.
constexpr absl::Duration kSettleWithin = absl::Minutes(2);
constexpr absl::Duration kClientTimeout = absl::Minutes(5);

std::map<std::string, std::string> RowsOf(Core& core) {
  std::map<std::string, std::string> rows;
  for (const state::TableSpec* table : core.env().durable.tables()) {
    for (auto at = core.env().durable.view(*table).rows.Seek(""); at.valid(); at.Next()) {
      rows[absl::StrCat(std::string(1, static_cast<char>(table->id)), at.row().key())] =
          absl::StrCat(BigEndian(at.row().revision()), at.row().value());
    }
  }
  return rows;
}

class Run {
 public:
  Run(uint64_t seed, std::string& log) : universe_(seed), ruthless_(seed % 4 == 0), traffic_(seed) {
    SetLogSink([this, &log](Severity /*severity*/, absl::string_view line) {
      absl::StrAppend(&log, absl::FormatDuration(universe_.now()), " ", line, "\n");
    });
    options_.finished_jobs.rows = Tenants::kJobsKept;
    if (universe_.OneIn(3)) options_.change_log_bytes = 8 * kKiB;
    std::string addresses;
    for (const char* address : {"a:1", "b:1", "c:1"}) {
      if (hosts_.size() == 2 && universe_.OneIn(2)) break;
      network_.Add(hosts_.emplace_back(universe_, store_, peers_, address, options_));
      hosts_.back().Start();
      absl::StrAppend(&addresses, addresses.empty() ? "" : ",", address);
    }
    for (const char* name : {"first", "second"}) AddClient(name, addresses);
    tenants_.emplace(universe_, loop_, clients_[0], clients_[1]);
    coordinators_.emplace(universe_, loop_, clients_[0], clients_[1]);
  }

  ~Run() {
    coordinators_->MoveOut();
    for (const auto& engine : engines_) engine->Close([] {});
    for (Host& host : hosts_) host.Kill();
    universe_.Run(absl::ZeroDuration());
    SetLogSink(nullptr);
  }

  absl::Status Play() {
    if (!ruthless_) tenants_->MoveIn();
    if (!ruthless_) coordinators_->MoveIn();
    universe_.Run(absl::Milliseconds(500));
    if (!ruthless_) ray_.MoveIn();
    is_busy_ = peers_.is_flaky = true;
    Every(absl::Milliseconds(40), [this] { traffic_.Step(); });
    Every(absl::Seconds(2), [this] { SendGarbage(); });
    if (!ruthless_) Every(absl::Seconds(1), [this] { tenants_->Work(); });
    if (!ruthless_) Every(absl::Seconds(1), [this] { coordinators_->Work(); });
    if (!ruthless_) Every(absl::Milliseconds(10), [this] { coordinators_->Look(); });
    if (!ruthless_) Every(absl::Milliseconds(150), [this] { ray_.Work(); });
    Nemesis(universe_, store_, network_, hosts_, ruthless_).Run(kFaultsFor);
    is_busy_ = peers_.is_flaky = false;

    GCS_RETURN_IF_ERROR(Settle([this] { return CheckAtRest(); }));
    traffic_.ReadAll();
    GCS_RETURN_IF_ERROR(Settle([this] { return CheckAtRest(); }));
    if (!ruthless_) {
      const History history = traffic_.history();
      GCS_RETURN_IF_ERROR(CheckLinearizable(history));
      GCS_RETURN_IF_ERROR(CheckSubscriptions(history));
      GCS_RETURN_IF_ERROR(Settle([this] {
        GCS_RETURN_IF_ERROR(CheckAtRest());
        GCS_RETURN_IF_ERROR(ray_.Check(Leader()->env().durable));
        GCS_RETURN_IF_ERROR(coordinators_->Check());
        return tenants_->Check(*Leader());
      }));
    }
    return traffic_.DoCopiesMatchReads() ? absl::OkStatus()
                                         : DataLoss("a subscriber's copy is false");
  }

  History history() const { return traffic_.history(); }

 private:
  void AddClient(const std::string& name, const std::string& addresses) {
    const ClientOptions options{.address = addresses,
                                .executor = std::make_shared<InlineExecutor>()};
    engines_.push_back(
        client::Engine::Start(loop_, network_, Random(universe_.random.Next()), options));
    traffic_.AddClient(name,
                       clients_.emplace_back(client::Stub(engines_.back(), kClientTimeout)).Kv());
  }

  void Every(absl::Duration mean, const std::function<void()>& work) {
    if (!is_busy_) return;
    work();
    universe_.After(universe_.UpTo(2 * mean), [this, mean, work] { Every(mean, work); });
  }

  void SendGarbage() {
    client::Call call = client::CallFor(v1::TransactRequest());
    call.request = universe_.random.Bytes(universe_.random.Below(12));
    engines_[0]->Submit(std::move(call));
  }

  absl::Status Settle(absl::FunctionRef<absl::Status()> check) {
    absl::Status status;
    for (const absl::Duration end = universe_.now() + kSettleWithin; universe_.now() < end;) {
      universe_.Run(absl::Milliseconds(500));
      status = check();
      if (status.ok()) break;
    }
    return status;
  }

  Core* Leader() const {
    for (const Host& host : hosts_) {
      if (host.core() != nullptr && host.core()->env().role.HoldsLease()) return host.core();
    }
    return nullptr;
  }

  // One server leads, every call has its answer, and all hold what the store holds.
  absl::Status CheckAtRest() const {
    if (Leader() == nullptr || store_.is_down || store_.is_full) return Unavailable("nobody leads");
    if (!traffic_.IsIdle()) return Unavailable("a call is still under way");
    for (const Host& host : hosts_) {
      GCS_RETURN_IF_ERROR(host.failure());
      Core* core = host.core();
      if (core == nullptr || host.is_frozen() || host.is_cut_off ||
          core->tables().log() == nullptr || (core->env().role.leads && core != Leader()) ||
          RowsOf(*core) != store_.data().records.records) {
        return DataLoss(host.address(), " does not hold what the store holds");
      }
      // The newest transaction stays in the log whatever its size.
      if (core->tables().log()->bytes() > options_.change_log_bytes + 128 * kKiB) {
        return DataLoss("the change log has outgrown its limit");
      }
    }
    if (ruthless_ || traffic_.AreSubscribersUpToDate()) return absl::OkStatus();
    return DataLoss("a subscriber is behind");
  }

  Universe universe_;
  const bool ruthless_;
  control::Options options_;
  Store store_{universe_};
  Loop loop_{universe_};
  Network network_{universe_, loop_};
  PeerNetwork peers_{universe_};
  std::deque<Host> hosts_;
  RayCluster ray_{universe_, peers_, hosts_};
  Traffic traffic_;
  std::vector<std::shared_ptr<client::Engine>> engines_;
  std::deque<client::RemoteAccessors<>> clients_;
  std::optional<Tenants> tenants_;
  std::optional<Coordinators> coordinators_;
  bool is_busy_ = false;
};

}  // namespace

Report Simulate(uint64_t seed) {
  std::string log;
  Run run(seed, log);
  absl::Status verdict = run.Play();
  return {std::move(verdict), log, run.history()};
}

}  // namespace gcs::simulation
