#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "storage/batch.h"

namespace gcs::storage {

struct Health {
  // Why the store cannot be written or followed. OK if it can.
  absl::Status problem;
  // Whether this backend will never store or follow anything again. If the problem is ABORTED, the
  // store has only gone on without it, and may be opened anew.
  bool failed = false;
};

struct Standby {
  std::string address;
  Revision revision = 0;
};

// The server, as a backend that shares its store with other servers sees it. Called on the loop.
class Owner {
 public:
  // Yields some more records each time, within a batch's limits, and at last an empty batch. Any
  // thread may use it.
  using Pages = absl::AnyInvocable<Batch()>;

  virtual ~Owner() = default;

  // The leader has stored this batch, which is the next.
  virtual void Follow(const Batch& batch) = 0;
  // The leader at this address was alive a moment ago.
  virtual void OnLeaderSeen(const std::string& address) = 0;
  // From now on this server commits.
  virtual void Lead() = 0;

  // Every record, as of the last batch that was loaded, followed or acknowledged.
  virtual Pages Snapshot() = 0;
  // The store had lost writes, and has them again.
  virtual void OnRepaired() = 0;
};

// Keeps the records that the server loads when it starts. Call it from the event loop that it was
// opened with: first Load, then Start, and Commit once the server leads.
class Backend {
 public:
  // Without a value, it takes back a record that was visited before.
  using Visitor =
      absl::FunctionRef<void(absl::string_view key, std::optional<absl::string_view> value)>;
  using Done = absl::AnyInvocable<void(absl::Status)>;

  // Commits that are under way may or may not take effect.
  virtual ~Backend() = default;

  // Visits every record at least once, in any order, and a key's last visit counts. Returns the
  // revision of the last batch, or 0 if there was none. It blocks.
  virtual absl::StatusOr<Revision> Load(Visitor visit) = 0;

  // Returns true if the store is this server's alone, so that it leads at once. Otherwise it is a
  // standby until Owner::Lead.
  virtual bool Start(Owner& /*owner*/) { return true; }

  // Applies all of `batch` or none of it. Batches take effect and complete in call order, and
  // `done` runs on the loop after this call has returned. An outage is waited out, so:
  //   OK: a later Load sees the batch.
  //   Any error: the backend has failed for good. The batch may or may not be stored.
  virtual void Commit(Batch batch, Done done) = 0;

  // Lets a standby take over without waiting for the lease to run out. Nothing more is stored.
  virtual void Resign() {}

  // Whether no other server can have taken the store over by now. Only then is memory up to date.
  // Any thread may ask.
  virtual bool HoldsLease() const { return true; }
  // Whether the store can lose batches that it has acknowledged, through no fault of the backend.
  virtual bool MayGoBack() const { return false; }

  virtual Health health() const = 0;
  virtual std::vector<Standby> standbys() const { return {}; }
  // For people to read. Holds no secret.
  virtual std::string location() const = 0;
};

}  // namespace gcs::storage
