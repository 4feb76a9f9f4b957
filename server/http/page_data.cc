#include "server/http/page_data.h"

#include <cstring>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "base/bytes.h"
#include "proto/enums.h"
#include "proto/json.h"
#include "server/entities/admin/admin.h"
#include "server/entities/admin/state_counts.h"
#include "server/entities/common/id_prefix.h"
#include "server/http/report.h"
#include "server/schema/nodes.h"
#include "server/state/change_log.h"
#include "server/state/database.h"

namespace gcs::http {
namespace {

using control::Entity;

constexpr size_t kRecordsPerPage = 25;
constexpr uint64_t kRowsPerSearch = 250'000;
constexpr uint64_t kChangesShown = 30;
constexpr size_t kTextBytesShown = 500;

std::string Encode(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

std::string Shorten(std::string text) {
  if (text.size() > kTextBytesShown) text.replace(kTextBytesShown, text.npos, "…");
  return text;
}

void ShortenTexts(Json& json) {
  if (json.is_string()) json = Shorten(json.get<std::string>());
  if (!json.is_structured()) return;
  for (Json& part : json) ShortenTexts(part);
}

// Without what is opaque to the server, which is large and may be secret.
Json Show(const google::protobuf::Message& prototype, const state::Row& row) {
  const std::unique_ptr<google::protobuf::Message> record(prototype.New());
  record->ParseFromArray(row.value().data(), static_cast<int>(row.value().size()));
  for (const char* name : {"payload", "result", "grant", "load", "spans"}) {
    if (const auto* field = record->GetDescriptor()->FindFieldByName(name)) {
      record->GetReflection()->ClearField(record.get(), field);
    }
  }
  Json json = ToJson(*record);
  ShortenTexts(json);
  return json;
}

bool HasText(const Json& json, absl::string_view text) {
  if (json.is_string()) return absl::StrContains(json.get_ref<const std::string&>(), text);
  return json.is_structured() &&
         std::ranges::any_of(json, [&](const Json& part) { return HasText(part, text); });
}

absl::string_view IdOf(const Entity& entity, const state::Row& row) {
  return row.key().substr(entity.table.id == control::kTaskEventsTable ? 2 : 0);
}

// By the start of its id, or by text that it shows. Few rows get as far as being decoded.
bool IsFound(const Entity& entity, const state::Row& row, const std::string& search,
             const control::IdPrefix& prefix) {
  if (prefix.Matches(IdOf(entity, row))) return true;
  return memmem(row.value().data(), row.value().size(), search.data(), search.size()) != nullptr &&
         HasText(Show(entity.prototype, row), search);
}

absl::StatusOr<state::Selector> Select(const Entity& entity, const std::string& state) {
  state::Selector selector{&entity.table};
  const google::protobuf::EnumDescriptor& states = entity.states();
  for (int i = 1; i < states.value_count(); ++i) {
    const int number = states.value(i)->number();
    if (ShortName(&states, number) != state) continue;
    return selector.Where(control::kByState, control::StateValue(number));
  }
  if (state.empty()) return selector;
  return Invalid("there is no state ", Quoted(state));
}

Json Summarise(const state::Change& change) {
  Json entry = {{"revision", change.revision},
                {"table", change.table->name},
                {"id", Shorten(Printable(change.key()))},
                {"state", change.after ? "PUT" : "DELETED"}};
  if (change.table->id == control::kKeysTable) {
    const absl::string_view key = AfterDelimited(change.key());
    const absl::string_view name_space =
        change.key().substr(2, change.key().size() - key.size() - 2);
    entry["id"] = Shorten(Printable(key));
    entry["name"] = Shorten(Printable(name_space));
  }
  if (const Entity* entity = control::FindEntity(change.table->name); entity && change.after) {
    const Json record = Show(entity->prototype, change.after);
    entry["state"] = record["state"];
    entry["name"] = record.value("name", "");
  }
  return entry;
}

}  // namespace

absl::StatusOr<std::string> Overview(LoopInspector& inspector) {
  GCS_ASSIGN_OR_RETURN(Report report, Report::Take(inspector));
  report.status.clear_subscribers();
  std::array<uint64_t, Histogram::kBuckets> calls{};
  for (const auto& [method, tally] : report.calls) {
    // These wait for something to happen, by design.
    const bool is_long = absl::EndsWith(method, "Poll") || absl::EndsWith(method, "CreateActor") ||
                         absl::EndsWith(method, "UntilReady");
    for (size_t i = 0; i < calls.size() && !is_long; ++i) calls[i] += tally.microseconds.counts[i];
  }
  return Encode({{"status", ToJson(report.status)},
                 {"states", report.states},
                 {"calls_by_latency", calls},
                 {"time_ms", absl::ToUnixMillis(absl::Now())}});
}

absl::StatusOr<std::string> Records(LoopInspector& inspector, const RecordQuery& query) {
  const Entity* entity = control::FindEntity(query.table);
  if (entity == nullptr) return NotFound("there is no table ", Quoted(query.table));
  GCS_ASSIGN_OR_RETURN(const state::Selector selector, Select(*entity, query.state));
  GCS_ASSIGN_OR_RETURN(const std::string after, FromPrintable(query.after));
  const auto look = [entity](const LoopInspector::ServerView& server) {
    const state::Database& database =
        entity->is_durable ? server.admin.tables.durable : server.admin.tables.soft;
    return std::tuple(database.view(entity->table), database.durable(),
                      server.admin.tables.soft.rows(control::kResources));
  };
  GCS_ASSIGN_OR_RETURN(const auto seen, inspector.Through(look));
  const auto& [view, stored, resources] = seen;

  const control::IdPrefix prefix(query.search);
  Json records = Json::array();
  uint64_t looked_at = 0;
  absl::string_view last;
  const bool ended = view.Scan(selector, after, [&](const state::Row& row, absl::string_view at) {
    if (++looked_at > kRowsPerSearch) return false;
    if (selector.Matches(row) && IsFound(*entity, row, query.search, prefix)) {
      if (records.size() == kRecordsPerPage) return false;
      Json& record = records.emplace_back(Show(entity->prototype, row));
      record["is_stored"] = row.revision() <= stored;
      if (entity->table.id == control::kNodesTable && resources.Find(row.key())) {
        record["resources"] =
            Show(v1::NodeResources::default_instance(), resources.Find(row.key()));
      }
    }
    last = at;
    return true;
  });
  return Encode({{"records", records}, {"next", ended ? "" : Printable(last)}});
}

absl::StatusOr<std::string> Changes(LoopInspector& inspector, uint64_t from) {
  const auto look = [from](const LoopInspector::ServerView& server) {
    std::vector<state::Change> changes;
    if (server.admin.tables.log() == nullptr) return std::tuple(changes, uint64_t{0});
    const state::ChangeLog& log = *server.admin.tables.log();
    const uint64_t oldest = std::max(log.begin(), log.end() - std::min(log.end(), kChangesShown));
    for (uint64_t at = from > log.end() ? oldest : std::max(from, oldest); at < log.end(); ++at) {
      changes.push_back(log.at(at));
    }
    return std::tuple(std::move(changes), log.end());
  };
  GCS_ASSIGN_OR_RETURN(const auto seen, inspector.Through(look));
  const auto& [changes, end] = seen;
  Json entries = Json::array();
  for (const state::Change& change : changes) entries.push_back(Summarise(change));
  const uint64_t skipped = from == 0 || from > end ? 0 : end - from - changes.size();
  return Encode({{"changes", entries}, {"skipped", skipped}, {"next", end}});
}

}  // namespace gcs::http
