#include "server/history/entries.h"

#include "gcs/v1/message.pb.h"
#include "server/ray/convert/tasks.h"
#include "server/schema/actors.h"
#include "server/schema/groups.h"
#include "server/schema/jobs.h"
#include "server/schema/keys.h"
#include "server/schema/nodes.h"
#include "server/schema/tasks.h"
#include "server/schema/workers.h"

namespace gcs::history {
namespace {

absl::string_view StateOf(const state::Row& row) {
  for (const absl::string_view index_key : row.index_keys()) {
    if (state::IndexOf(index_key) == control::kByState) return index_key;
  }
  return {};
}

template <typename Record>
void ClearValues(Record& record) {
  if constexpr (requires { record.clear_value(); }) record.clear_value();
  if constexpr (requires { record.clear_payload(); }) record.clear_payload();
  if constexpr (requires { record.clear_result(); }) record.clear_result();
  if constexpr (requires { record.clear_grant(); }) record.clear_grant();
  if constexpr (requires { record.clear_data(); }) record.clear_data();
  if constexpr (requires { record.clear_load(); }) record.clear_load();
  if constexpr (requires { record.clear_metadata(); }) record.clear_metadata();
}

// Ray's task listings are made from the payload.
void ClearValues(v1::TaskEvents& attempt) {
  const bool is_of_ray = attempt.runtime() == v1::NODE_RUNTIME_RAY;
  attempt.set_payload(is_of_ray ? ray::PayloadWithoutSecrets(attempt) : "");
  if (is_of_ray) return;
  for (v1::ProfileSpan& span : *attempt.mutable_spans()) span.clear_payload();
}

template <typename Record>
std::string Cleared(absl::string_view value) {
  Record record;
  GCS_CHECK(record.ParseFromArray(value.data(), static_cast<int>(value.size())));
  ClearValues(record);
  return record.SerializeAsString();
}

// A table that is not named here loses its whole value, so a new one leaks nothing by default.
std::string Cleared(const Entry& entry) {
  if (entry.type == Entry::kError) return Cleared<v1::JobError>(entry.value);
  switch (entry.table) {
    case control::kKeysTable:
      return Cleared<v1::KeyValue>(entry.value);
    case control::kNodesTable:
      return Cleared<v1::Node>(entry.value);
    case control::kJobsTable:
      return Cleared<v1::Job>(entry.value);
    case control::kWorkersTable:
      return Cleared<v1::Worker>(entry.value);
    case control::kActorsTable:
      return Cleared<v1::Actor>(entry.value);
    case control::kActorCheckpointsTable:
      return Cleared<v1::ActorCheckpoint>(entry.value);
    case control::kGroupsTable:
      return Cleared<v1::PlacementGroup>(entry.value);
    case control::kTasksTable:
      return Cleared<v1::Task>(entry.value);
    case control::kTaskEventsTable:
      return Cleared<v1::TaskEvents>(entry.value);
    case control::kResourcesTable:
      return Cleared<v1::NodeResources>(entry.value);
    case control::kClusterTable:
    case control::kCountersTable:
    case control::kKeySessionsTable:
    case control::kLargeValuesTable:
    case control::kObjectsTable:
    case control::kTaskLeasesTable:
      return std::string(entry.value);
    default:
      return "";
  }
}

}  // namespace

Entry EntryOf(const state::Change& change) {
  const uint8_t table = change.table->id;
  Entry entry{.table = table, .revision = change.revision, .key = change.key()};
  if (!change.after) {
    entry.type = Entry::kErased;
    // The timeline has to know whose record it was. A key's own name says that.
    if (change.table->watchable && table != control::kKeysTable)
      entry.value = change.before.value();
    return entry;
  }
  entry.value = change.after.value();
  entry.type = !change.before                                    ? Entry::kAdded
               : StateOf(change.before) == StateOf(change.after) ? Entry::kChanged
                                                                 : Entry::kStateChanged;
  return entry;
}

std::string EncodeWriter(const state::Writer* writer) {
  if (writer == nullptr) return "";
  return Delimited(writer->identity) + Delimited(writer->client) + writer->address;
}

state::Writer DecodeWriter(absl::string_view encoded) {
  const auto take = [&] {
    if (encoded.size() < 2) return std::string();
    const size_t size = static_cast<uint8_t>(encoded[0]) << 8 | static_cast<uint8_t>(encoded[1]);
    std::string part(encoded.substr(2, size));
    encoded.remove_prefix(2 + part.size());
    return part;
  };
  return {take(), take(), std::string(encoded)};
}

std::string WithoutValues(absl::string_view entries) {
  EntryWriter writer;
  const absl::Status status = Frame{.entries = entries}.ForEach([&](Entry entry) {
    const std::string value = Cleared(entry);
    entry.value = value;
    writer.Add(entry);
    return true;
  });
  GCS_CHECK(status.ok());
  return writer.Take();
}

}  // namespace gcs::history
