#include "absl/strings/match.h"
#include "base/terminal_text.h"
#include "explain/explanations.h"
#include "proto/enums.h"
#include "server/app/core.h"
#include "server/entities/admin/state_counts.h"
#include "server/http/local_source.h"
#include "server/http/page_data.h"
#include "server/http/search.h"
#include "server/schema/nodes.h"
#include "server/schema/tasks.h"

namespace gcs::http {
namespace {

using control::Entity;
using google::protobuf::Message;

constexpr size_t kRecordsPerPage = 25;
constexpr uint64_t kRowsPerSearch = 50'000;
constexpr size_t kTextBytesInList = 400;
constexpr size_t kTextBytesOfOne = 64 * kKiB;

// The tables at one instant, which any thread may read.
struct Seen {
  static absl::StatusOr<Seen> Take(const Query& query) {
    GCS_ASSIGN_OR_RETURN(const When when, query.ShownInstant());
    const auto look = [when](const LoopInspector::ServerView& server) {
      const control::Tables& tables = server.core.tables();
      return Seen{tables.durable.views(), tables.soft.views(), tables.durable.durable(),
                  server.core.env().loop.Now(), when};
    };
    return query.inspector.Through(look, when);
  }

  const state::View& operator[](const Entity& entity) const {
    return (entity.is_durable ? durable : soft)[entity.table];
  }

  state::Views durable;
  state::Views soft;
  Revision stored;
  absl::Time now;
  When when;
};

// Without what is opaque to the server, which is large and may be secret.
void Decode(const state::Row& row, Message& record) {
  record.ParseFromArray(row.value().data(), static_cast<int>(row.value().size()));
  for (const char* name : {"payload", "result", "grant", "load", "spans"}) {
    if (const auto* field = record.GetDescriptor()->FindFieldByName(name))
      record.GetReflection()->ClearField(&record, field);
  }
}

void Abridge(Json& json, size_t max_bytes) {
  if (json.is_string()) json = Abridged(WithoutColours(json.get<std::string>()), max_bytes);
  if (!json.is_structured()) return;
  for (Json& part : json) Abridge(part, max_bytes);
}

Json Show(const Message& record, const state::Row& row, const Seen& seen) {
  Json json = ToJson(record);
  json["is_stored"] =
      record.GetDescriptor() == v1::TaskEvents::descriptor() || row.revision() <= seen.stored;
  const state::Row& report = seen.soft.Find(control::kResources, row.key());
  if (record.GetDescriptor() == v1::Node::descriptor() && report) {
    v1::NodeResources resources;
    Decode(report, resources);
    json["resources"] = ToJson(resources);
  }
  const auto add_timing = [&](const auto* task) {
    if (task == nullptr) return;
    json = explain::WithTiming(std::move(json), explain::Timing::Of(*task, seen.now));
  };
  add_timing(dynamic_cast<const v1::Task*>(&record));
  add_timing(dynamic_cast<const v1::TaskEvents*>(&record));
  return json;
}

template <typename Record, typename... Others>
explain::Explanation ExplainAs(explain::Source& source, const Message& record) {
  if constexpr (sizeof...(Others) > 0) {
    if (record.GetDescriptor() != Record::descriptor()) return ExplainAs<Others...>(source, record);
  }
  return explain::Explain(source, static_cast<const Record&>(record));
}

// The record may change between the looks, and the page then soon asks again.
std::vector<std::string> Explain(explain::Source& source, const Message& record) {
  const auto lines = ExplainAs<v1::Node, v1::Job, v1::Worker, v1::Actor, v1::PlacementGroup,
                               v1::Task, v1::TaskEvents>(source, record);
  return lines.value_or(std::vector{std::string(lines.status().message())});
}

bool Waits(const Entity& entity, const std::string& state) {
  return entity.table.id != control::kTasksTable &&
         (state.starts_with("PENDING") || state == "RESTARTING" || state == "RESCHEDULING" ||
          state == "DEPENDENCIES_UNREADY");
}

absl::StatusOr<const Entity*> EntityNamed(const std::string& table) {
  if (const Entity* entity = control::FindEntity(table)) return entity;
  return NotFound("there is no table ", Quoted(table));
}

absl::StatusOr<std::string> IdIn(const Query& query, const std::string& name) {
  GCS_ASSIGN_OR_RETURN(std::string id, FromPrintable(query[name]));
  if (id.size() > kMaxIdBytes) return Invalid("that is too long for an id");
  return id;
}

absl::StatusOr<state::Selector> Select(const Entity& entity, const Query& query) {
  state::Selector selector{&entity.table};
  for (const auto& [name, index] : {std::pair("worker", control::kByWorker),
                                    {"group", control::kByGroup},
                                    {"node", control::kByNode},
                                    {"job", control::kByJob}}) {
    GCS_ASSIGN_OR_RETURN(const std::string id, IdIn(query, name));
    selector.Where(index, id);
  }
  const std::string state = query["state"];
  const google::protobuf::EnumDescriptor& states = entity.states();
  for (int i = 1; i < states.value_count(); ++i) {
    const int number = states.value(i)->number();
    if (ShortName(&states, number) != state) continue;
    return selector.Where(control::kByState, control::StateValue(number));
  }
  if (state.empty()) return selector;
  return Invalid("there is no state ", Quoted(state));
}

}  // namespace

absl::StatusOr<Json> Records(const Query& query) {
  GCS_ASSIGN_OR_RETURN(const Entity* entity, EntityNamed(query["table"]));
  GCS_ASSIGN_OR_RETURN(const state::Selector selector, Select(*entity, query));
  GCS_ASSIGN_OR_RETURN(const std::string after, FromPrintable(query["after"]));
  GCS_ASSIGN_OR_RETURN(const Seen seen, Seen::Take(query));
  LocalSource source(query.inspector, seen.when, seen.now);
  const Search search(query["search"]);
  const std::unique_ptr<Message> record(entity->prototype.New());
  Json records = Json::array();
  uint64_t looked_at = 0;
  absl::string_view last;
  const auto visit = [&](const state::Row& row, absl::string_view position) {
    if (++looked_at > kRowsPerSearch) return false;
    if (selector.Matches(row)) {
      Decode(row, *record);
      if (search.empty() || search.Finds(*record)) {
        if (records.size() == kRecordsPerPage) return false;
        Json& shown = records.emplace_back(Show(*record, row, seen));
        if (Waits(*entity, shown["state"])) shown["explanation"] = Explain(source, *record);
        Abridge(shown, kTextBytesInList);
      }
    }
    last = position;
    return true;
  };
  const bool has_ended = seen[*entity].Scan(selector, after, visit);
  return Json{{"records", records}, {"next", has_ended ? "" : Printable(last)}};
}

absl::StatusOr<Json> Record(const Query& query) {
  GCS_ASSIGN_OR_RETURN(const Entity* entity, EntityNamed(query["table"]));
  GCS_ASSIGN_OR_RETURN(const std::string id, IdIn(query, "id"));
  GCS_ASSIGN_OR_RETURN(const Seen seen, Seen::Take(query));
  state::Row row = entity->is_durable ? seen[*entity].rows.Find(id) : state::Row();
  if (!row && (entity->table.id == control::kTasksTable || !entity->is_durable)) {
    // A task that has only events is shown by its last attempt.
    entity = control::FindEntity(control::kTaskEvents.name);
    row = seen[*entity].rows.FindBefore(control::AttemptKey(id, UINT64_MAX));
    if (row && !absl::StartsWith(row.key(), Delimited(id))) row = {};
  }
  if (!row)
    return NotFound("there is no ", Quoted(id), " among the ", query["table"], " at this instant");

  const std::unique_ptr<Message> record(entity->prototype.New());
  Decode(row, *record);
  LocalSource source(query.inspector, seen.when, seen.now);
  Json json = {{"record", Show(*record, row, seen)}, {"explanation", Explain(source, *record)}};
  if (const auto* job = dynamic_cast<const v1::Job*>(record.get())) {
    GCS_ASSIGN_OR_RETURN(const auto summary, explain::JobSummary::Of(source, *job));
    json["summary"] = summary.ToJson();
  }
  Abridge(json, kTextBytesOfOne);
  return json;
}

}  // namespace gcs::http
