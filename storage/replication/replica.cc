#include "storage/replication/replica.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/async/event_loop.h"
#include "base/log.h"
#include "base/mutex.h"
#include "base/status.h"
#include "storage/replication/compaction.h"
#include "storage/replication/lease_length.h"
#include "storage/replication/takeover_timer.h"
#include "storage/replication/write_lineage.h"

namespace gcs::storage {
namespace {

constexpr absl::Duration kPollEvery = absl::Milliseconds(20);
constexpr absl::Duration kRetryDelay = absl::Milliseconds(50);
constexpr absl::Duration kRollCallEvery = absl::Seconds(1);
constexpr int kRenewalsPerLease = 6;
// We count our lease as this share of it, in case the others' clocks run faster.
constexpr double kTrustedShare = 0.95;
// A server whose loop has hung for this long lets its lease run out.
constexpr absl::Duration kHungAfter = absl::Seconds(10);
// Each try of a repair that finds no room fills the store for a moment.
constexpr absl::Duration kAwaitRoom = absl::Seconds(5);
constexpr size_t kEntriesPerResend = 16;
// Roughly what a store needs beside a record's key and value.
constexpr size_t kBytesPerRecord = 64;

bool IsFinal(const absl::Status& status) {
  return absl::IsAborted(status) || absl::IsFailedPrecondition(status) || absl::IsDataLoss(status);
}

absl::Status Expect(const absl::StatusOr<bool>& written) {
  if (!written.ok()) return written.status();
  return *written ? absl::OkStatus() : Unavailable("the store has changed during its repair");
}

// Whether the store is behind the position, and its holder neither wrote that nor is repairing.
bool WillNeverReach(const Head& head, const Position& position) {
  return head.position != position && head.claim.epoch.holder != position.writer &&
         !head.IsUnderRepair();
}

class Replica final : public Backend {
 public:
  Replica(Executor& loop, std::unique_ptr<Strand> strand, std::unique_ptr<SharedStore> store,
          ReplicaOptions options)
      : loop_(loop),
        options_(std::move(options)),
        strand_(*strand),
        store_(std::move(store)),
        takeover_timer_(options_.timing),
        lease_length_(options_.timing),
        owned_strand_(std::move(strand)) {}
  ~Replica() override { Resign(); }

  absl::StatusOr<Revision> Load(Visitor visit) override {
    GCS_ASSIGN_OR_RETURN(const Head first, store_->ReadHead(nullptr));
    if (first.records_missing) {
      return DataLoss("the store is at revision ", first.position.revision,
                      " but its records are missing");
    }
    lineage_ = WriteLineage(first);
    takeover_timer_.Observe(first, strand_.Now());
    // The log sets right whatever the scan has seen too early or too late.
    std::string cursor;
    do {
      GCS_RETURN_IF_ERROR(store_->Scan(cursor, visit));
      GCS_RETURN_IF_ERROR(CatchUp(visit));
    } while (!cursor.empty());
    return lineage_.position().revision;
  }

  bool Start(Owner& owner) override {
    owner_ = &owner;
    strand_.Start([this] { Run(); });
    return false;
  }

  void Commit(Batch batch, Done done) override {
    {
      const Lock lock(mutex_);
      queue_.emplace_back(std::make_shared<const Batch>(std::move(batch)), std::move(done));
    }
    strand_.Wake();
  }

  void Resign() override {
    resigned_ = true;
    strand_.Wake();
  }

  bool HoldsLease() const override {
    return absl::ToInt64Nanoseconds(strand_.Now()) < lease_end_ns_ && !resigned_;
  }
  bool MayGoBack() const override { return true; }

  Health health() const override {
    const Lock lock(mutex_);
    return health_;
  }
  std::vector<Standby> standbys() const override {
    const Lock lock(mutex_);
    return standbys_;
  }
  std::string location() const override { return options_.location; }

 private:
  absl::Status CatchUp(Visitor visit) {
    GCS_ASSIGN_OR_RETURN(const Head head, store_->ReadHead(nullptr));
    takeover_timer_.Observe(head, strand_.Now());
    absl::Status overtaken = Aborted("the store has changed too much while it was read");
    if (head.records_missing || head.position.revision < lineage_.position().revision)
      return overtaken;
    while (!lineage_.Includes(head.position)) {
      GCS_ASSIGN_OR_RETURN(auto entries, store_->ReadLog(lineage_.position().revision));
      if (entries.empty()) return overtaken;
      for (LogEntry& entry : entries) {
        if (entry.from != lineage_.position()) return overtaken;
        const Batch& batch = *entry.batch;
        for (size_t i = 0; i < batch.size(); ++i) visit(batch[i].key, batch[i].value);
        lineage_.Add(std::move(entry));
      }
    }
    return absl::OkStatus();
  }

  // From here on, all runs on the strand.

  void Run() {
    absl::Status status;
    while (!resigned_ && !IsFinal(status)) {
      status = leads() ? LeadOnce() : FollowOnce();
      {
        const Lock lock(mutex_);
        health_ = {.problem = status, .failed = IsFinal(status)};
      }
      if (status.ok() || IsFinal(status)) continue;
      takeover_timer_.Interrupt();
      std::exchange(lacks_room_, false) ? RenewFor(kAwaitRoom) : strand_.Pause(kRetryDelay);
    }
    lease_end_ns_ = 0;
    if (!IsFinal(status) && epoch_.number != 0) store_->Release(epoch_);
    while (!resigned_) {
      TakeQueue();
      Complete(status);
      strand_.Pause(absl::Hours(1));
    }
  }

  absl::Status FollowOnce() {
    const Standby self{options_.address, lineage_.position().revision};
    const absl::Duration start = strand_.Now();
    GCS_ASSIGN_OR_RETURN(const Head head, store_->ReadHead(IsRollCallDue() ? &self : nullptr));
    lease_length_.Note(strand_.Now() - start);
    // Our own claim, whose reply was lost or whose repair broke off.
    const bool is_ours = head.claim.epoch.holder == options_.id &&
                         head.claim.epoch.number >= takeover_timer_.epoch_number();
    const bool is_alive = takeover_timer_.Observe(head, strand_.Now());
    if (is_alive && head.claim.address != options_.address) {
      Post([this, address = head.claim.address] { owner_->OnLeaderSeen(address); });
    }
    if (!lineage_.Includes(head.position)) return FollowLog();
    if (is_alive && !is_ours && WillNeverReach(head, lineage_.position())) {
      return Aborted("the leader has gone on without revision ", lineage_.position().revision);
    }
    if (!is_ours && !takeover_timer_.MayTake(head, lineage_)) {
      strand_.Pause(kPollEvery);
      return absl::OkStatus();
    }
    GCS_ASSIGN_OR_RETURN(const bool is_taken, TakeAndRepair(head));
    if (!is_taken) return absl::OkStatus();
    first_epoch_number_ = epoch_.number;
    Post([this] { owner_->Lead(); });
    return absl::OkStatus();
  }

  absl::Status FollowLog() {
    GCS_ASSIGN_OR_RETURN(auto entries, store_->ReadLog(lineage_.position().revision));
    std::vector<std::shared_ptr<const Batch>> batches;
    for (LogEntry& entry : entries) {
      if (entry.from != lineage_.position()) break;
      batches.push_back(entry.batch);
      lineage_.Add(std::move(entry));
    }
    if (batches.empty()) {
      return Aborted("the store's log no longer leads on from revision ",
                     lineage_.position().revision);
    }
    RunOnLoop([this, batches = std::move(batches)] {
      for (const auto& batch : batches) owner_->Follow(*batch);
    });
    // So that the next poll finds more than one batch, if the leader is only mildly busy.
    if (entries.size() < kEntriesPerResend) strand_.Pause(kPollEvery / 4);
    return absl::OkStatus();
  }

  absl::Status LeadOnce() {
    TakeQueue();
    if (sending_.empty()) {
      strand_.Pause(lease_ / kRenewalsPerLease);
      TakeQueue();
      if (resigned_ || (sending_.empty() && IsLoopHung())) return absl::OkStatus();
    }
    const absl::StatusOr<bool> stored = Append(sending_);
    // A store that is full still takes a renewal, so that reads can go on.
    if (absl::IsResourceExhausted(stored.status()) && !sending_.empty()) {
      Append({}).IgnoreError();
    }
    if (!stored.ok()) return stored.status();
    if (!*stored) return Reclaim();
    size_t bytes = 0;
    for (LogEntry& entry : sending_) {
      bytes += entry.batch->bytes();
      lineage_.Add(std::move(entry));
    }
    Complete(absl::OkStatus());
    if (lease_length_.wanted() != lease_ || needs_epoch_) return StartEpoch();
    GCS_RETURN_IF_ERROR(Compact(bytes));
    if (!IsRollCallDue()) return absl::OkStatus();
    GCS_ASSIGN_OR_RETURN(Head head, store_->ReadHead(nullptr));
    if (head.records_missing) return Reclaim();
    const Lock lock(mutex_);
    standbys_ = std::move(head.standbys);
    return absl::OkStatus();
  }

  // It keeps pace with the `logged` bytes, and goes on while no write waits.
  absl::Status Compact(size_t logged) {
    if (!compaction_ && store_->WantsSnapshot()) {
      compaction_ = std::make_shared<Compaction>(lineage_.position().revision);
      Post([this, compaction = compaction_] { compaction->Supply(owner_->Snapshot()); });
    }
    if (!compaction_) return absl::OkStatus();
    const size_t wanted = compaction_->staged_bytes() + logged;
    const absl::Duration renewal_due = strand_.Now() + lease_ / kRenewalsPerLease;
    absl::StatusOr<Compaction::Progress> progress;
    do {
      progress = compaction_->Step(*store_, epoch_);
    } while (progress.ok() && *progress == Compaction::Progress::kStaged &&
             strand_.Now() < renewal_due && (compaction_->staged_bytes() < wanted || !HasQueue()));
    needs_epoch_ = !progress.ok();
    if (needs_epoch_ || *progress == Compaction::Progress::kDone) compaction_.reset();
    return progress.status();
  }

  bool HasQueue() const {
    const Lock lock(mutex_);
    return !queue_.empty();
  }

  // A lease has one length for a whole epoch, so that no late write can shorten it. Likewise, no
  // late page can get into another compaction.
  absl::Status StartEpoch() {
    GCS_ASSIGN_OR_RETURN(const Head head, store_->ReadHead(nullptr));
    if (head.claim.epoch != epoch_ || head.position != lineage_.position()) return Reclaim();
    return TakeAndRepair(head).status();
  }

  // The store has refused a write: either it has gone back, or another server has taken it.
  absl::Status Reclaim() {
    lease_end_ns_ = 0;
    GCS_ASSIGN_OR_RETURN(const Head head, store_->ReadHead(nullptr));
    const Epoch& epoch = head.claim.epoch;
    const bool has_successor = epoch.holder != options_.id && epoch.number >= first_epoch_number_;
    if (!has_successor &&
        (head.position.writer == options_.id || lineage_.Includes(head.position))) {
      return TakeAndRepair(head).status();
    }
    if (!WriteLineage(head).Includes(lineage_.position())) {
      Log(Severity::kError, "acknowledged writes are lost: this server is at revision ",
          lineage_.position().revision, ", and another has taken the store without some of them");
    }
    return Aborted("the store now belongs to the server at ", head.claim.address);
  }

  // Yields false if the store has changed since `head`, which must lie on our way.
  absl::StatusOr<bool> TakeAndRepair(const Head& head) {
    // Each try has an epoch of its own, which shuts out what an earlier one has left on its way.
    epoch_ = {
        std::max({epoch_.number, head.claim.epoch.number, takeover_timer_.epoch_number()}) + 1,
        options_.id};
    compaction_.reset();
    needs_epoch_ = false;
    lease_ = lease_length_.wanted();
    lease_end_ns_ = std::min(lease_end_ns_.load(), LeaseEndFromNow());
    const Claim claim{epoch_, options_.address, lease_, lineage_.writers()};
    GCS_ASSIGN_OR_RETURN(const bool is_taken, store_->Take(head, claim));
    if (!is_taken) return false;
    const Revision revision = lineage_.position().revision;
    if (head.records_missing || head.position.revision < revision) {
      Log(Severity::kWarning, "the store has gone back from revision ", revision, " to ",
          head.records_missing ? 0 : head.position.revision, "; rewriting what it lacks");
      const auto missing = lineage_.Since(head.position);
      const bool can_resend = missing && head.position.revision != 0 && !head.records_missing;
      GCS_RETURN_IF_ERROR(can_resend ? Resend(*missing) : Rewrite());
      Log(Severity::kInfo, "the store is repaired");
      Post([this] { owner_->OnRepaired(); });
    }
    return Append({});
  }

  absl::Status Resend(absl::Span<const LogEntry> entries) {
    for (size_t i = 0; i < entries.size(); i += kEntriesPerResend) {
      GCS_RETURN_IF_ERROR(Expect(store_->Append(epoch_, 0, entries.subspan(i, kEntriesPerResend))));
    }
    return absl::OkStatus();
  }

  // The loop hears of every acknowledgement before it takes the snapshot, so that is at our
  // position.
  absl::Status Rewrite() {
    Post([this] { pages_ = owner_->Snapshot(); });
    const absl::StatusOr<size_t> pages = StagePages();
    Post([this] { pages_ = nullptr; });
    if (!pages.ok()) return pages.status();
    return Expect(store_->Replace(epoch_, *pages, lineage_.position()));
  }

  absl::StatusOr<size_t> StagePages() {
    absl::Status status;
    size_t unstaged_bytes = 0;
    size_t number = 0;
    for (; status.ok() || absl::IsResourceExhausted(status); ++number) {
      const auto page = std::make_shared<Batch>();
      if (!RunOnLoop([this, page] { *page = pages_(); })) return Unavailable("it is stopping");
      if (page->size() == 0) break;
      if (status.ok()) status = Expect(store_->Stage(epoch_, number, *page));
      if (!status.ok()) unstaged_bytes += page->bytes() + kBytesPerRecord * page->size();
    }
    if (status.ok()) return number;
    if (!absl::IsResourceExhausted(status)) return status;
    lacks_room_ = true;
    // Allocators round sizes up by as much as a quarter.
    return Exhausted(
        "the store has lost writes that this server has, so do not stop it; the "
        "repair needs about ",
        unstaged_bytes * 5 / 4 / kMiB + 1, " MiB more: ", status.message());
  }

  // Keeps the lease although the store is behind, so that reads can go on.
  void RenewFor(absl::Duration time) {
    for (const absl::Duration end = strand_.Now() + time; strand_.Now() < end && !resigned_;) {
      const bool is_renewed = Append({}, /*reached=*/0).value_or(false);
      strand_.Pause(lease_ / kRenewalsPerLease);
      if (!is_renewed) return;
    }
  }

  // The lease counts from before the others can have seen it renewed.
  absl::StatusOr<bool> Append(absl::Span<const LogEntry> entries, Revision reached) {
    const absl::Duration start = strand_.Now();
    const int64_t end = LeaseEndFromNow();
    absl::StatusOr<bool> stored = store_->Append(epoch_, reached, entries);
    if (!stored.value_or(false)) return stored;
    lease_end_ns_ = end;
    lease_length_.Note(strand_.Now() - start);
    return true;
  }
  absl::StatusOr<bool> Append(absl::Span<const LogEntry> entries) {
    return Append(entries, lineage_.position().revision);
  }

  int64_t LeaseEndFromNow() const {
    return absl::ToInt64Nanoseconds(strand_.Now() + lease_ * kTrustedShare);
  }

  void TakeQueue() {
    const Lock lock(mutex_);
    for (auto& [batch, done] : queue_) {
      Position from = sending_.empty() ? lineage_.position() : sending_.back().to;
      Position to{batch->revision, options_.id};
      sending_.push_back({std::move(from), std::move(to), std::move(batch)});
      dones_.push_back(std::move(done));
    }
    queue_.clear();
  }

  void Complete(const absl::Status& status) {
    sending_.clear();
    if (dones_.empty()) return;
    loop_.Post([dones = std::exchange(dones_, {}), status]() mutable {
      for (Done& done : dones) done(status);
    });
  }

  bool IsRollCallDue() {
    const bool is_due = strand_.Now() >= next_roll_call_;
    if (is_due) next_roll_call_ = strand_.Now() + kRollCallEvery;
    return is_due;
  }

  // It counts calls and not time, since after a freeze the loop has only had no chance to answer.
  bool IsLoopHung() {
    const int unanswered = unanswered_pings_++;
    if (unanswered == 0) Post([this] { unanswered_pings_ = 0; });
    return lease_ / kRenewalsPerLease * unanswered > kHungAfter;
  }

  void Post(Work work) { loop_.Post(guard_.Wrap(std::move(work))); }

  // Returns false if the server is stopping, and then the work may still run.
  bool RunOnLoop(Work work) {
    const auto has_run = std::make_shared<std::atomic<bool>>(false);
    Post([this, has_run, work = std::move(work)]() mutable {
      work();
      *has_run = true;
      strand_.Wake();
    });
    while (!*has_run && !resigned_) strand_.Pause(absl::Hours(1));
    return *has_run;
  }

  bool leads() const { return first_epoch_number_ != 0; }

  Executor& loop_;
  const ReplicaOptions options_;
  Strand& strand_;

  // These belong to the loop.
  Owner* owner_ = nullptr;
  Owner::Pages pages_;
  WeakCallbackGuard guard_;

  std::atomic<bool> resigned_ = false;
  std::atomic<int64_t> lease_end_ns_ = 0;
  std::atomic<int> unanswered_pings_ = 0;
  mutable Mutex mutex_;
  std::vector<std::pair<std::shared_ptr<const Batch>, Done>> queue_ ABSL_GUARDED_BY(mutex_);
  Health health_ ABSL_GUARDED_BY(mutex_);
  std::vector<Standby> standbys_ ABSL_GUARDED_BY(mutex_);

  // These belong to the strand once it runs.
  const std::unique_ptr<SharedStore> store_;
  WriteLineage lineage_;
  TakeoverTimer takeover_timer_;
  LeaseLength lease_length_;
  // Those of our last try to take the store.
  Epoch epoch_;
  absl::Duration lease_;
  bool lacks_room_ = false;
  std::shared_ptr<Compaction> compaction_;
  bool needs_epoch_ = false;
  uint64_t first_epoch_number_ = 0;
  std::vector<LogEntry> sending_;
  std::vector<Done> dones_;
  absl::Duration next_roll_call_;

  const std::unique_ptr<Strand> owned_strand_;  // Last, so that it ends first.
};

}  // namespace

std::unique_ptr<Backend> MakeReplica(Executor& loop, std::unique_ptr<Strand> strand,
                                     std::unique_ptr<SharedStore> store, ReplicaOptions options) {
  return std::make_unique<Replica>(loop, std::move(strand), std::move(store), std::move(options));
}

}  // namespace gcs::storage
