#pragma once

#include <string>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "storage/batch.h"

namespace gcs::storage {

struct Health {
  // Why commits are not getting through. OK if they are.
  absl::Status problem;
  // Whether the problem is for good, so that the backend will never store anything again.
  bool failed = false;
};

// Keeps the records that the server loads when it starts. An open backend is its store's only
// writer. Call it from the event loop that it was opened with.
class Backend {
 public:
  using Visitor = absl::FunctionRef<void(absl::string_view key, absl::string_view value)>;
  using Done = absl::AnyInvocable<void(absl::Status)>;

  // Commits that are under way may or may not take effect.
  virtual ~Backend() = default;

  // Visits every record at least once, in any order, and returns the revision of the last batch,
  // or 0 if there was none. It blocks. Call it once, before the first Commit.
  virtual absl::StatusOr<Revision> Load(Visitor visit) = 0;

  // Applies all of `batch` or none of it. Batches take effect and complete in call order, and
  // `done` runs on the loop after this call has returned. An outage is waited out, so:
  //   OK: a later Load sees the batch.
  //   Any error: the backend has failed for good. The batch may or may not be stored.
  virtual void Commit(Batch batch, Done done) = 0;

  // Whether no other server can have taken the store over by now. Only then is memory up to date.
  virtual bool HoldsLease() const { return true; }

  // Whether the store can lose batches that it has acknowledged, through no fault of the backend.
  virtual bool MayGoBack() const { return false; }

  virtual Health health() const = 0;

  // For people to read. Holds no secret.
  virtual std::string location() const = 0;
};

}  // namespace gcs::storage
