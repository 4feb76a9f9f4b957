#include "server/checkpoints/writer.h"

#include <sys/resource.h>

#include "base/bytes.h"
#include "base/log.h"
#include "base/status.h"

namespace gcs::checkpoints {
namespace {

using checkpoint::Archive;
using checkpoint::Manifest;

constexpr absl::Duration kRetryAfter = absl::Seconds(30);
constexpr size_t kMaxWaiting = 1000;
constexpr int kNiceness = 10;

Manifest DraftOf(const control::Admin& admin, const state::Snapshot& snapshot, absl::Time now) {
  return {.cluster_id = admin.tables.cluster_id, .revision = snapshot.revision(), .time = now};
}

absl::StatusOr<std::optional<Manifest>> FindNewest(const Archive& archive) {
  GCS_ASSIGN_OR_RETURN(const std::vector<std::string> names, archive.List());
  for (const std::string& name : names) {
    if (const auto manifest = archive.ReadManifest(name); manifest.ok())
      return std::optional(*manifest);
  }
  return std::optional<Manifest>();
}

// A server that was cut off, and has been replaced by a standby or by a restore, must not bury the
// checkpoints of its successor. Either of those starts from a higher revision.
absl::Status CheckNotReplaced(const Archive& archive, const std::optional<Manifest>& newest,
                              const Manifest& draft, absl::Time start_time) {
  if (!newest || newest->time < start_time || newest->revision <= draft.revision)
    return absl::OkStatus();
  return AlreadyExists("this server writes no checkpoint, since another has written the later ",
                       archive.UrlOf(newest->name));
}

absl::StatusOr<Manifest> WriteAndPrune(const Archive& archive, state::Snapshot& snapshot,
                                       const Manifest& draft, uint64_t keep,
                                       absl::FunctionRef<absl::Status()> confirm) {
  const auto pages = [&] { return snapshot.NextPage(); };
  GCS_ASSIGN_OR_RETURN(Manifest written, archive.Write(draft, pages, snapshot.bytes(), confirm));
  Log(Severity::kInfo, "wrote ", archive.UrlOf(written.name), " at revision ", written.revision,
      ": ", written.records, " records in ", written.size, " bytes");
  const absl::Status pruned = archive.Prune(keep);
  if (!pruned.ok() && !absl::IsCancelled(pruned)) Log(Severity::kWarning, pruned.message());
  return written;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Writer>> Writer::Start(const control::Environment& env,
                                                      control::Admin& admin,
                                                      const Settings& settings, bool has_restored) {
  std::unique_ptr<Writer> writer(new Writer(env, admin, settings));
  const auto is_cancelled = [&flag = writer->is_cancelled_] { return flag.load(); };
  GCS_ASSIGN_OR_RETURN(writer->archive_,
                       Archive::Open(*settings.to, {.is_cancelled = is_cancelled}));
  writer->is_needed_ = has_restored;
  has_restored ? writer->due_.FireSoon() : writer->LookAround();
  return writer;
}

Writer::Writer(const control::Environment& env, control::Admin& admin, const Settings& settings)
    : env_(env), admin_(admin), settings_(settings), due_(env.loop, [this] { Begin(); }) {
  admin.checkpoints = this;
  due_.FireWithin(settings.every);
  // On Linux, this concerns the one thread.
  thread_.Post([] { setpriority(PRIO_PROCESS, 0, kNiceness); });
}

Writer::~Writer() {
  admin_.checkpoints = nullptr;
  is_cancelled_ = true;
}

void Writer::LookAround() {
  thread_.Post([this] {
    env_.loop.Post(guard_.Wrap([this, newest = FindNewest(*archive_)] { OnFound(newest); }));
  });
}

void Writer::OnFound(const absl::StatusOr<std::optional<Manifest>>& newest) {
  if (!newest.ok()) return Report(newest.status());
  if (!*newest) return;
  if ((*newest)->cluster_id == admin_.tables.cluster_id) {
    // So that a server which restarts more often than the period still writes some.
    last_ = *newest;
    current_at_ = last_->time;
    if (!snapshot_) due_.FireWithin(last_->time + settings_.every - env_.loop.Now());
  } else {
    Log(Severity::kWarning, "the checkpoints at ", archive_->location(),
        " are of another cluster, and will be replaced; restoring them takes an empty store and "
        "--restore-from");
  }
}

void Writer::Create(Done done) {
  if (waiting_.size() == kMaxWaiting) {
    env_.loop.Post([done] { done(Exhausted("too many calls are waiting for a checkpoint")); });
    return;
  }
  waiting_.push_back(std::move(done));
  due_.FireSoon();
}

void Writer::Begin() {
  is_overdue_ = snapshot_.has_value();
  if (is_overdue_) return;
  due_.Stop();
  due_.FireWithin(settings_.every);
  served_ = std::exchange(waiting_, {});
  snapshot_ = state::Snapshot::OfApplied(env_.durable);
  env_.runner.WhenStored(guard_.Wrap([this, draft = DraftOf(admin_, *snapshot_, env_.loop.Now())] {
    thread_.Post([this, draft, is_needed = is_needed_ || !served_.empty()] {
      env_.loop.Post(guard_.Wrap([this, time = draft.time, written = Write(draft, is_needed)] {
        OnWritten(written, time);
      }));
    });
  }));
}

// On the thread.
absl::StatusOr<Manifest> Writer::Write(const Manifest& draft, bool is_needed) {
  const auto confirm = [&backend = env_.role.backend()] {
    return backend.HoldsLease() ? absl::OkStatus()
                                : Unavailable("this server cannot be sure that it still leads");
  };
  GCS_RETURN_IF_ERROR(Within("cannot write a checkpoint", confirm()));
  // The bucket is asked each time, since its own rules may have deleted the last one.
  GCS_ASSIGN_OR_RETURN(const std::optional<Manifest> newest, FindNewest(*archive_));
  if (!is_needed && newest && newest->cluster_id == draft.cluster_id &&
      newest->revision == draft.revision)
    return *newest;
  GCS_RETURN_IF_ERROR(CheckNotReplaced(*archive_, newest, draft, admin_.stats.start_time));
  return WriteAndPrune(*archive_, *snapshot_, draft, settings_.keep, confirm);
}

void Writer::OnWritten(const absl::StatusOr<Manifest>& written, absl::Time time) {
  Report(written.status());
  if (written.ok()) {
    last_ = *written;
    current_at_ = time;
    is_needed_ = false;
  } else {
    due_.FireWithin(kRetryAfter);
  }
  for (const Done& done : std::exchange(served_, {})) {
    // The cause's own code would seem to be about the caller, or about this server's store.
    written.ok() ? done(archive_->Describe<v1::Checkpoint>(*written))
                 : done(absl::InternalError(written.status().message()));
  }
  // Freeing the rows that were replaced meanwhile would hold up the loop.
  thread_.Post([garbage = std::exchange(snapshot_, std::nullopt)] {});
  if (is_overdue_) due_.FireSoon();
}

void Writer::Report(const absl::Status& problem) {
  if (std::exchange(problem_, problem) != problem && !problem.ok()) {
    Log(Severity::kError, problem.message());
  }
}

v1::CheckpointStatus Writer::status() const {
  v1::CheckpointStatus status;
  status.set_location(Printable(archive_->location()));
  status.set_problem(Printable(problem_.message()));
  if (last_) {
    *status.mutable_last() = archive_->Describe<v1::Checkpoint>(*last_);
    status.set_age_ms(
        std::max<int64_t>(0, absl::ToInt64Milliseconds(env_.loop.Now() - current_at_)));
  }
  return status;
}

FinalCheckpoint::FinalCheckpoint(const control::Environment& env, const control::Admin& admin)
    : snapshot_(state::Snapshot::OfDurable(env.durable)),
      draft_(DraftOf(admin, snapshot_, env.loop.Now())),
      start_time_(admin.stats.start_time) {
  draft_.is_final = true;
}

// It needs no lease: if the store is gone, this is the only way to save what it had.
absl::Status FinalCheckpoint::Write(const Settings& settings) {
  GCS_ASSIGN_OR_RETURN(const Archive archive, Archive::Open(*settings.to));
  GCS_ASSIGN_OR_RETURN(const std::optional<Manifest> newest, FindNewest(archive));
  if (const absl::Status status = CheckNotReplaced(archive, newest, draft_, start_time_);
      !status.ok()) {
    Log(Severity::kInfo, status.message());
    return absl::OkStatus();
  }
  return WriteAndPrune(archive, snapshot_, draft_, settings.keep, absl::OkStatus).status();
}

}  // namespace gcs::checkpoints
