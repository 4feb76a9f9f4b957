#include "server/maintenance/cascades.h"

#include "base/bytes.h"
#include "server/entities/actors/life.h"
#include "server/entities/groups/life.h"
#include "server/entities/jobs/jobs.h"
#include "server/entities/kv/keys.h"
#include "server/entities/objects/objects.h"
#include "server/entities/tasks/tasks.h"
#include "server/entities/workers/workers.h"
#include "server/schema/actors.h"
#include "server/schema/bookkeeping.h"
#include "server/schema/groups.h"
#include "server/schema/jobs.h"
#include "server/schema/keys.h"
#include "server/schema/objects.h"
#include "server/schema/tasks.h"
#include "server/schema/workers.h"

namespace gcs::control {
namespace {

// One consequence of a clean-up: something to do to each row that is listed under its subject.
struct Sweep {
  Cleanup kind;
  const state::TableSpec* table;
  std::optional<state::Index> index;  // Without one, the subject is a prefix of the rows' keys.
  void (*action)(Context& context, absl::string_view subject, const state::Row& row);
};

void EraseKeyRow(Context& context, absl::string_view /*subject*/, const state::Row& row) {
  EraseKey(context, row.key());
}

void EraseKeySession(Context& context, absl::string_view /*subject*/, const state::Row& row) {
  context.txn.Erase(kKeySessions, row.key());
}

void EraseChunk(Context& context, absl::string_view /*subject*/, const state::Row& row) {
  context.txn.Erase(kChunks, row.key());
}

// In the order in which they happen. An actor that dies with its owner is not first restarted.
constexpr Sweep kSweeps[] = {
    {Cleanup::kNode, &kGroups, kByNode, RescheduleGroupOfDeadNode},
    {Cleanup::kNode, &kActors, kByOwnerNode, DestroyActorOfDeadOwner},
    {Cleanup::kNode, &kActors, kByNode, CrashActorOfDeadNode},
    {Cleanup::kNode, &kKeys, kByNode, EraseKeyRow},
    {Cleanup::kNode, &kTasks, kByNode, RequeueTaskOfDeadNode},
    {Cleanup::kNode, &kWorkers, kByNode, EndWorkerOfDeadNode},
    {Cleanup::kNode, &kJobs, kByNode, FinishJobOfDeadNode},
    {Cleanup::kNode, &kObjects, kByNode, RemoveLocationOfDeadNode},

    {Cleanup::kWorker, &kActors, kByOwnerWorker, DestroyActorOfDeadOwner},
    {Cleanup::kWorker, &kActors, kByWorker, CrashActorOfDeadWorker},

    {Cleanup::kJob, &kActors, kByOwnerJob, DestroyActorOfDeadOwner},
    {Cleanup::kJob, &kGroups, kByOwnerJob, EndGroupOfFinishedJob},
    {Cleanup::kJob, &kKeys, kByJob, EraseKeyRow},
    {Cleanup::kJob, &kTasks, kByJob, CancelTaskOfFinishedJob},

    {Cleanup::kRestoredJob, &kActors, kByOwnerJob, DestroyActorOfDeadOwner},
    {Cleanup::kRestoredJob, &kGroups, kByOwnerJob, EndGroupOfFinishedJob},
    {Cleanup::kRestoredJob, &kKeys, kByJob, EraseKeyRow},

    {Cleanup::kKeySession, &kKeys, kBySession, EraseKeyRow},
    {Cleanup::kKeySession, &kKeySessions, std::nullopt, EraseKeySession},

    {Cleanup::kActor, &kGroups, kByActor, EndGroupOfEndedActor},
    {Cleanup::kGroup, &kActors, kByGroup, DestroyActorOfRemovedGroup},
    {Cleanup::kPreemption, &kActors, kByNode, MarkActorOfPreemptedNode},
    {Cleanup::kKeyPrefix, &kKeys, std::nullopt, EraseKeyRow},
    {Cleanup::kLargeValue, &kChunks, std::nullopt, EraseChunk},
};

state::Selector RowsOf(const Sweep& sweep, absl::string_view subject) {
  if (sweep.index) return state::Selector{sweep.table}.Where(*sweep.index, subject);
  return {sweep.table, std::string(subject)};
}

}  // namespace

state::Row Cascades::NextMarker(absl::string_view after) const {
  state::Row next;
  durable_.view(kCleanups).Scan({&kCleanups}, after, [&](const state::Row& row, auto key) {
    const bool uploading = Cleanup{key[0]} == Cleanup::kLargeValue &&
                           runner_.IsUploading(FromBigEndian(key.substr(1)));
    if (!uploading) next = row;
    return uploading;
  });
  return next;
}

void Cascades::Step(Context& context, TimeSlice& slice) {
  while (!context.txn.full()) {
    state::Row marker = NextMarker(last_marker_);
    if (!marker) marker = NextMarker("");
    if (!marker) return;
    last_marker_ = std::string(marker.key());
    if (!Advance(context, last_marker_, progress_[last_marker_], slice)) return;
    progress_.erase(last_marker_);
    context.txn.Erase(kCleanups, last_marker_);
  }
}

bool Cascades::Advance(Context& context, absl::string_view marker, Progress& progress,
                       TimeSlice& slice) {
  const absl::string_view subject = marker.substr(1);
  for (; progress.sweep < std::size(kSweeps); ++progress.sweep, progress.walk.reset()) {
    const Sweep& sweep = kSweeps[progress.sweep];
    if (sweep.kind != Cleanup{marker[0]}) continue;
    if (!progress.walk) progress.walk.emplace(RowsOf(sweep, subject));
    const auto visit = [&](const state::Row& row) { sweep.action(context, subject, row); };
    if (!progress.walk->Resume(slice, context.txn, visit)) return false;
  }
  return true;
}

}  // namespace gcs::control
