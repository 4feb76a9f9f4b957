#include "server/ray/migrate/export.h"

#include "base/bytes.h"
#include "server/engine/large_values.h"
#include "server/entities/jobs/jobs.h"
#include "server/ray/convert/actors.h"
#include "server/ray/convert/groups.h"
#include "server/ray/convert/jobs.h"
#include "server/ray/convert/nodes.h"
#include "server/ray/convert/records.h"
#include "server/ray/convert/workers.h"
#include "server/ray/migrate/stock_layout.h"
#include "server/schema/actors.h"
#include "server/schema/counters.h"
#include "server/schema/groups.h"
#include "server/schema/jobs.h"
#include "server/schema/keys.h"
#include "server/schema/nodes.h"
#include "server/schema/workers.h"
#include "storage/redis/connection.h"
#include "storage/redis/store.h"

namespace gcs::ray {
namespace {

constexpr const char* kTables[] = {stock::kNodes,  stock::kJobs,      stock::kWorkers,
                                   stock::kGroups, stock::kActors,    stock::kActorSpecs,
                                   stock::kKeys,   stock::kJobCounter};
// It exists while an export is under way, and lets the next one replace what that has written.
constexpr char kUnfinished[] = "UnfinishedExport";
constexpr size_t kBatchBytes = 256 * kKiB;

// Collects fields into few commands. After the first error it does nothing.
class StockWriter {
 public:
  explicit StockWriter(const storage::RedisUrl& url) : url_(url), redis_(url) {}

  absl::Status Begin() {
    GCS_ASSIGN_OR_RETURN(const bool is_store, Exists(storage::RedisHeadKey(url_)));
    GCS_ASSIGN_OR_RETURN(const bool is_retry, Exists(stock::KeyOf(url_, kUnfinished)));
    if (is_store) return FailedPrecondition("it holds a store of gcsd; choose a new namespace");
    for (const char* table : kTables) {
      const std::string key = stock::KeyOf(url_, table);
      if (is_retry) Run({"UNLINK", key});
      GCS_ASSIGN_OR_RETURN(const bool exists, Exists(key));
      if (exists) return FailedPrecondition("it holds ", Quoted(key), "; choose a new namespace");
    }
    Run({"SET", stock::KeyOf(url_, kUnfinished), "1"});
    return status_;
  }

  void Put(const char* table, std::string field, std::string value) {
    Batch& batch = batches_[table];
    batch.bytes += field.size() + value.size();
    batch.parts.push_back(std::move(field));
    batch.parts.push_back(std::move(value));
    if (batch.bytes >= kBatchBytes) Send(table, batch);
  }

  absl::Status Finish(uint64_t last_job_number) {
    for (auto& [table, batch] : batches_) Send(table, batch);
    Run({"SET", stock::KeyOf(url_, stock::kJobCounter), absl::StrCat(last_job_number)});
    Run({"DEL", stock::KeyOf(url_, kUnfinished)});
    return status_;
  }

 private:
  struct Batch {
    std::vector<std::string> parts;
    size_t bytes = 0;
  };

  absl::StatusOr<bool> Exists(const std::string& key) {
    GCS_RETURN_IF_ERROR(status_);
    GCS_ASSIGN_OR_RETURN(const storage::RedisReply reply, redis_.RunAnywhere({"EXISTS", key}));
    return reply.integer() != 0;
  }

  void Send(const std::string& table, Batch& batch) {
    const std::string key = stock::KeyOf(url_, table);
    std::vector<absl::string_view> command = {"HSET", key};
    command.insert(command.end(), batch.parts.begin(), batch.parts.end());
    if (!batch.parts.empty()) Run(command);
    batch = {};
  }

  void Run(storage::RedisCommand command) {
    if (status_.ok()) status_ = redis_.RunAnywhere(command).status();
  }

  const storage::RedisUrl& url_;
  storage::RedisConnection redis_;
  std::map<std::string, Batch> batches_;
  absl::Status status_;
};

// Ray's server ends itself when it loads a dead actor that lineage could revive.
v1::Actor WithFinalDeath(v1::Actor actor) {
  if (actor.state() == v1::ACTOR_STATE_DEAD &&
      actor.death_cause().reason() == v1::ActorDeathCause::REASON_OUT_OF_SCOPE) {
    actor.mutable_death_cause()->set_reason(v1::ActorDeathCause::REASON_REFERENCE_DELETED);
  }
  return actor;
}

// Ray's server takes a prepared group to have a node for each bundle, and one may have died since.
v1::PlacementGroup WithoutPreparation(v1::PlacementGroup group) {
  if (group.state() != v1::PLACEMENT_GROUP_STATE_PREPARED) return group;
  group.set_state(v1::PLACEMENT_GROUP_STATE_PENDING);
  for (v1::Bundle& bundle : *group.mutable_bundles())
    bundle.committed() ? group.set_state(v1::PLACEMENT_GROUP_STATE_RESCHEDULING)
                       : bundle.clear_node_id();
  return group;
}

}  // namespace

absl::StatusOr<std::map<std::string, uint64_t>> ExportToStock(const state::Database& durable,
                                                              const std::string& cluster_id,
                                                              const RayRelease& release,
                                                              const storage::RedisUrl& to) {
  StockWriter writer(to);
  GCS_RETURN_IF_ERROR(Within(to.ToString(), writer.Begin()));
  std::map<std::string, uint64_t> counts;
  const auto copy = [&](const auto& table, const char* theirs, auto convert) {
    uint64_t& count = counts[table.name];
    durable.ForEach(OfRay(table), [&](const state::Row& row) {
      writer.Put(theirs, std::string(row.key()), convert(table.Decode(row)).SerializeAsString());
      ++count;
    });
  };
  const auto plainly = [](const auto& record) { return ToRay(record); };
  copy(control::kNodes, stock::kNodes, plainly);
  copy(control::kJobs, stock::kJobs, plainly);
  copy(control::kWorkers, stock::kWorkers, plainly);
  copy(control::kGroups, stock::kGroups,
       [&](const auto& group) { return ToRay(release, WithoutPreparation(group)); });
  copy(control::kActors, stock::kActors, [&](const v1::Actor& actor) {
    if (actor.state() != v1::ACTOR_STATE_DEAD)
      writer.Put(stock::kActorSpecs, actor.id(), SpecOf(durable, actor).SerializeAsString());
    return ToRay(durable.views(), WithFinalDeath(actor));
  });

  durable.ForEach({&control::kKeys}, [&](const state::Row& row) {
    const v1::KeyValue entry = control::kKeys.Decode(row);
    const std::string name_space = FromPrintable(entry.namespace_()).value_or(entry.namespace_());
    writer.Put(stock::kKeys, stock::FieldOf(name_space, entry.key()),
               control::IsLarge(entry.value_size())
                   ? control::CopyLargeValue(durable, control::kKeys, row.key())
                   : entry.value());
    ++counts[control::kKeys.name];
  });
  writer.Put(stock::kKeys, stock::FieldOf("cluster", "ray_cluster_id"), cluster_id);

  const state::Row& last_job = durable.Find(control::kCounters, control::kLastJobNumber);
  GCS_RETURN_IF_ERROR(Within(
      to.ToString(), writer.Finish(last_job ? control::kCounters.Decode(last_job).value() : 0)));
  return counts;
}

}  // namespace gcs::ray
