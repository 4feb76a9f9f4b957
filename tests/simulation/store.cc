#include "tests/simulation/store.h"

#include <algorithm>

#include "base/status.h"
#include "storage/timing.h"
#include "tests/simulation/fiber.h"

namespace gcs::simulation {
namespace {

using storage::Batch;
using storage::Epoch;
using storage::Head;
using storage::LogEntry;

constexpr absl::Duration kPatience = absl::Seconds(2);
constexpr absl::Duration kListedFor = absl::Seconds(3);
constexpr size_t kRecordsPerScan = 40;
constexpr size_t kEntriesPerRead = 20;

}  // namespace

class Store::Link final : public storage::SharedStore {
 public:
  Link(Store& store, const bool& is_cut_off) : store_(store), is_cut_off_(is_cut_off) {}

  absl::StatusOr<Head> ReadHead(const storage::Standby* announced) override {
    const auto caller = announced ? std::optional(*announced) : std::nullopt;
    return Call<Head>([caller](Store& store) {
      Head head = store.data_.head;
      const absl::Duration now = store.universe_.now();
      for (const auto& [address, listing] : store.data_.standbys) {
        if (listing.until > now && address != head.claim.address)
          head.standbys.push_back({address, listing.revision});
      }
      if (caller && head.claim.epoch.number != 0)
        store.data_.standbys[caller->address] = {caller->revision, now + kListedFor};
      head.store_process_changed =
          head.claim.epoch.number != 0
              ? store.data_.renewed_on != store.process_
              : store.universe_.now() < store.started_ + storage::Timing().grace;
      return head;
    });
  }

  absl::StatusOr<std::vector<LogEntry>> ReadLog(Revision after) override {
    return Call<std::vector<LogEntry>>([after](Store& store) {
      const std::deque<LogEntry>& log = store.data_.log;
      const auto first = std::ranges::partition_point(
          log, [&](const LogEntry& entry) { return entry.to.revision <= after; });
      return std::vector(first, first + std::min<ptrdiff_t>(log.end() - first, kEntriesPerRead));
    });
  }

  absl::Status Scan(std::string& cursor, storage::Backend::Visitor visit) override {
    GCS_ASSIGN_OR_RETURN(const Batch page, Call<Batch>([cursor](Store& store) {
                           Batch found;
                           const auto& records = store.data_.records.records;
                           for (auto at = records.upper_bound(cursor);
                                at != records.end() && found.size() < kRecordsPerScan; ++at) {
                             found.Put(at->first, at->second);
                           }
                           return found;
                         }));
    for (size_t i = 0; i < page.size(); ++i) visit(page[i].key, page[i].value);
    cursor = page.size() == 0 ? "" : std::string(page[page.size() - 1].key);
    return absl::OkStatus();
  }

  absl::StatusOr<bool> Take(const Head& seen, const storage::Claim& claim) override {
    return Call<bool>([seen, claim](Store& store) {
      Head& head = store.data_.head;
      if (head.claim.epoch != seen.claim.epoch || head.beat != seen.beat ||
          head.position.revision != seen.position.revision) {
        return false;
      }
      head.claim = claim;
      store.data_.staged.clear();
      store.data_.renewed_on = store.process_;
      return true;
    });
  }

  absl::StatusOr<bool> Append(const Epoch& epoch, Revision revision,
                              absl::Span<const LogEntry> entries) override {
    if (store_.is_full && !entries.empty()) return Exhausted("OOM");
    return Write(epoch,
                 [revision, entries = std::vector(entries.begin(), entries.end())](Store& store) {
                   Data& data = store.data_;
                   if (entries.empty() && data.head.position.revision < revision) return false;
                   for (const LogEntry& entry : entries) {
                     if (data.head.position.revision >= entry.to.revision) continue;
                     if (data.head.position.revision != entry.from.revision) return false;
                     data.records.Apply(*entry.batch);
                     data.head.position = entry.to;
                     data.log.push_back(entry);
                     if (data.log.size() > store.log_entries_) data.log.pop_front();
                   }
                   data.renewed_on = store.process_;
                   return true;
                 });
  }

  absl::StatusOr<bool> Stage(const Epoch& epoch, size_t number, const Batch& page) override {
    return Write(epoch, [number, page](Store& store) {
      if (store.data_.staged.size() != number) return false;
      store.data_.staged.push_back(page);
      return true;
    });
  }

  absl::StatusOr<bool> Replace(const Epoch& epoch, size_t pages,
                               const storage::Position& to) override {
    return Write(epoch, [pages, to](Store& store) {
      Data& data = store.data_;
      if (data.staged.size() != pages) return false;
      data.records = {};
      for (const Batch& page : std::exchange(data.staged, {})) data.records.Apply(page);
      data.log.clear();
      data.head.position = to;
      return true;
    });
  }

  bool WantsSnapshot() const override { return store_.compacts_ && store_.universe_.OneIn(40); }

  // The records are rebuilt, so that a wrong snapshot shows.
  absl::StatusOr<bool> Rebase(const Epoch& epoch, size_t pages, Revision revision) override {
    return Write(epoch, [pages, revision](Store& store) {
      Data& data = store.data_;
      if (data.staged.size() != pages || data.head.position.revision < revision) return false;
      const std::vector<Batch> staged = std::exchange(data.staged, {});
      if (data.log.empty() || data.log.front().from.revision > revision) return true;
      data.records = {};
      for (const Batch& page : staged) data.records.Apply(page);
      for (const LogEntry& entry : data.log) {
        if (entry.to.revision > revision) data.records.Apply(*entry.batch);
      }
      return true;
    });
  }

  void Release(const Epoch& epoch) override {
    Call<bool>([epoch](Store& store) {
      if (store.data_.head.claim.epoch == epoch) store.data_.head.claim.lease = {};
      return true;
    }).IgnoreError();
  }

 private:
  template <typename Script>
  absl::StatusOr<bool> Write(const Epoch& epoch, Script script) {
    return Call<bool>([epoch, script = std::move(script)](Store& store) {
      if (store.data_.head.claim.epoch != epoch || !script(store)) return false;
      ++store.data_.head.beat;
      return true;
    });
  }

  // The script owns its arguments, since it may run after the caller has given up or died.
  template <typename Result, typename Script>
  absl::StatusOr<Result> Call(Script script) {
    Fiber& fiber = Fiber::Current();
    Universe& universe = store_.universe_;
    if (fiber.is_ending()) return Unavailable("the process is dead");
    if (process_ == 0) process_ = store_.process_;
    const bool is_late = store_.is_flaky && universe.OneIn(1500);
    const bool loses_reply = store_.is_flaky && universe.OneIn(150);
    const absl::Duration there = is_late ? universe.UpTo(4 * kPatience) : universe.Latency();
    const auto result = std::make_shared<std::optional<Result>>();
    if (!is_cut_off_) {
      universe.After(there,
                     [&store = store_, process = process_, result, script = std::move(script)] {
                       if (process == store.process_ && !store.is_down) *result = script(store);
                     });
    }
    fiber.Block(is_cut_off_ || there >= kPatience
                    ? kPatience
                    : there + universe.Latency() + absl::Microseconds(1));
    if (*result && there < kPatience && !loses_reply) return **std::move(result);
    process_ = 0;
    return Unavailable("lost the connection");
  }

  Store& store_;
  const bool& is_cut_off_;
  int process_ = 0;  // That it is connected to.
};

Store::Store(Universe& universe)
    : universe_(universe),
      log_entries_(universe.OneIn(3) ? 30 : 500),
      compacts_(universe.OneIn(2)) {}

std::unique_ptr<storage::SharedStore> Store::Connect(const bool& is_cut_off) {
  return std::make_unique<Link>(*this, is_cut_off);
}

void Store::Become(Data data) {
  data_ = std::move(data);
  ++process_;
  started_ = universe_.now();
}

}  // namespace gcs::simulation
