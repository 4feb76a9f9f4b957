#include "server/history/past.h"

#include "base/status.h"
#include "server/app/core.h"
#include "server/schema/bookkeeping.h"
#include "server/schema/keys.h"

namespace gcs::history {
namespace {

// A read of a prefix that is being deleted would wait until that is done, which here is never.
void FinishDeletions(control::Context& context) {
  const std::string marker = control::MarkerKey(control::Cleanup::kKeyPrefix, "");
  while (const state::Row deletion = context.txn.First({&control::kCleanups, marker})) {
    const std::string prefix(deletion.key().substr(marker.size()));
    while (const state::Row key = context.txn.First({&control::kKeys, prefix}))
      context.txn.Erase(control::kKeys, key.key());
    context.txn.Erase(control::kCleanups, deletion.key());
  }
}

}  // namespace

class Past::StillLoop final : public EventLoop {
 public:
  void Post(Work /*work*/) override {}
  absl::Time Now() const override { return absl::FromUnixMillis(time_ms); }
  absl::Duration Monotonic() const override { return absl::ZeroDuration(); }

  int64_t time_ms = 0;
  Random random{1};
};

// Loads the durable rows as a store would, and keeps the soft ones aside.
class Past::Backend final : public storage::Backend {
 public:
  Backend(const Archive& archive, const Route& route, Past& past)
      : archive_(archive), route_(route), location_(archive.location()), past_(past) {}

  absl::StatusOr<Revision> Load(Visitor visit) override {
    std::string key;
    std::string value;
    const auto take = [&](const Entry& entry) {
      const bool is_erased = entry.type == Entry::kErased;
      key.assign(1, static_cast<char>(entry.table)).append(entry.key.data(), entry.key.size());
      if (entry.table == control::kResourcesTable || entry.table == control::kTaskEventsTable) {
        is_erased ? soft_rows.Erase(key) : soft_rows.Put(state::Row(key, 0, entry.value));
      } else if (is_erased) {
        visit(key, std::nullopt);
      } else {
        value.assign(BigEndian(entry.revision)).append(entry.value.data(), entry.value.size());
        visit(key, value);
      }
    };
    GCS_ASSIGN_OR_RETURN(past_.reached_, Replay(archive_, route_, take));
    return past_.reached_.revision;
  }

  void Commit(storage::Batch /*batch*/, Done /*done*/) override {}
  storage::Health health() const override { return {}; }
  std::string location() const override { return location_; }

  // By the table's id and the row's key.
  state::RowTree soft_rows;

 private:
  // These two last only until Load has returned.
  const Archive& archive_;
  const Route& route_;
  const std::string location_;
  Past& past_;
};

Past::Past() : loop_(std::make_unique<StillLoop>()) {}
Past::~Past() = default;

int64_t Past::time_ms() const { return loop_->time_ms; }

absl::StatusOr<std::unique_ptr<Past>> Past::Load(const Archive& archive, const Route& route) {
  std::unique_ptr<Past> past(new Past());
  StillLoop& loop = *past->loop_;
  loop.time_ms = route.files.front().first_ms;
  auto backend = std::make_unique<Backend>(archive, route, *past);
  state::RowTree& soft_rows = backend->soft_rows;
  GCS_ASSIGN_OR_RETURN(past->core_,
                       Core::Load(loop, loop.random, {loop, loop}, std::move(backend), {}, {}));
  loop.time_ms = route.target.time_ms == INT64_MAX ? past->reached_.time_ms : route.target.time_ms;
  past->lacks_values_ = route.lacks_values();

  Core& core = *past->core_;
  GCS_RETURN_IF_ERROR(core.env().runner.ApplyIfOk([&](control::Context& context) {
    FinishDeletions(context);
    for (auto at = soft_rows.Seek(""); at.valid(); at.Next()) {
      const absl::string_view key = at.row().key();
      GCS_RETURN_IF_ERROR(context.soft.PutStored(
          {static_cast<uint8_t>(key[0]), key.substr(1), 0, at.row().value()}));
    }
    return absl::OkStatus();
  }));
  soft_rows = {};
  core.admin().describe_history = [location = archive.location()](v1::ServerStatus& status) {
    status.set_role(v1::ROLE_HISTORY);
    status.mutable_history()->set_location(Printable(location));
  };
  return past;
}

}  // namespace gcs::history
