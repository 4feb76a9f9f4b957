#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "gcs/stored/stored.pb.h"
#include "server/engine/context.h"
#include "server/engine/deadlines.h"

namespace gcs::control {

// The fields are as in v1::Hello, v1::ClientFrame and v1::Call.
struct CallId {
  absl::string_view client;
  uint64_t sequence = 0;
  uint64_t lowest_awaited = 0;
  Revision resent_since = 0;
  // A checksum of the method and the request. Zero if the client is trusted not to reuse a number.
  uint64_t digest = 0;
};

// How a call ended.
struct Outcome {
  static Outcome Failure(const absl::Status& status, Revision depends_on = 0) {
    return {status.code(), std::string(status.message()), depends_on};
  }

  absl::StatusCode code = absl::StatusCode::kOk;
  std::string body;  // The encoded reply, or the error text.
  // The client may be told once this revision is durable.
  Revision depends_on = 0;
  uint64_t digest = 0;  // That of the call, once it is remembered.
};

// Remembers the outcomes of writes, so that a retry gets the first one and is not run again. An
// outcome is stored in the same batch as its write, so that holds across a crash too. It belongs to
// the loop.
//
// The outcome of a write that changed nothing is stored only along with the same client's next
// write that did. Until then, running it again after a crash disturbs no order.
class Receipts {
 public:
  Receipts(state::Database& durable, Deadlines& deadlines, const Options& options)
      : durable_(durable), deadlines_(deadlines), options_(options) {}

  // Call it once, after the database is recovered.
  void Recover();

  // The outcome to give without running the call, if it must not be run. That is UNKNOWN if it may
  // have run before and its outcome is no longer here, and INVALID_ARGUMENT if its number was that
  // of another request.
  std::optional<Outcome> Recall(const CallId& id);
  // Save stores it only if `durable`.
  void Remember(const CallId& id, Outcome outcome, bool durable);
  // Call it before the end of each Database::Group in which the client's calls changed something.
  void Save(absl::string_view client);

  // Forgets a client whose deadline has passed.
  void Expire(Context& context, absl::string_view client);

  // For a store that has lost them: the outcome of every call that was sent so far is UNKNOWN.
  static void DisownAll(Context& context);

 private:
  struct Client {
    struct SavedRow {
      Revision revision;
      uint64_t highest_sequence;
    };

    // Null if there is none.
    const Outcome* Find(uint64_t sequence) const;
    void Add(uint64_t sequence, Outcome outcome);
    void Prune();

    uint64_t lowest_awaited = 0;
    uint64_t dropped_through = 0;
    std::deque<std::pair<uint64_t, Outcome>> outcomes;  // By sequence number.
    size_t bytes = 0;
    std::deque<uint64_t> unsaved;
    std::deque<SavedRow> rows;
    uint64_t last_use = 0;
  };

  // Null if it is not known.
  Client* Find(absl::string_view id);
  Client& Open(absl::string_view id);
  void Load(const state::Row& row);
  void ExpireLeastRecent();

  state::Database& durable_;
  Deadlines& deadlines_;
  const Options& options_;
  absl::node_hash_map<std::string, Client> clients_;
  // Calls come in runs from one client. Null, or the one that was found last.
  std::pair<const std::string, Client>* recent_ = nullptr;
  uint64_t uses_ = 0;
  size_t expiring_ = 0;
  stored::Receipts record_;  // Reused, to save allocations.
};

}  // namespace gcs::control
