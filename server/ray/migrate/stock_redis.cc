#include "server/ray/migrate/stock_redis.h"

#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/bytes.h"
#include "base/log.h"
#include "server/ray/convert/groups.h"
#include "server/ray/migrate/import.h"
#include "server/ray/migrate/stock_layout.h"
#include "storage/redis/connection.h"

namespace gcs::ray {
namespace {

using stock::KeyOf;
using stock::kNamespaceMark;

class StockReader {
 public:
  using Visitor = absl::FunctionRef<absl::Status(absl::string_view field, absl::string_view value)>;

  explicit StockReader(const storage::RedisUrl& url) : url_(url), redis_(url) {}

  // Empty if it is absent.
  absl::StatusOr<std::string> Field(absl::string_view table, absl::string_view field) {
    GCS_ASSIGN_OR_RETURN(const storage::RedisReply reply,
                         redis_.RunAnywhere({"HGET", KeyOf(url_, table), field}));
    return std::string(reply.text());
  }

  absl::StatusOr<uint64_t> Counter(absl::string_view name) {
    GCS_ASSIGN_OR_RETURN(const storage::RedisReply reply,
                         redis_.RunAnywhere({"GET", KeyOf(url_, name)}));
    uint64_t count = 0;
    if (reply.text().empty() || absl::SimpleAtoi(reply.text(), &count)) return count;
    return DataLoss(KeyOf(url_, name), " is not a number");
  }

  // A field may be visited twice.
  absl::Status Scan(absl::string_view table, Visitor visit) {
    const std::string key = KeyOf(url_, table);
    std::string cursor = "0";
    do {
      GCS_ASSIGN_OR_RETURN(const storage::RedisReply reply,
                           redis_.RunAnywhere({"HSCAN", key, cursor, "COUNT", "64"}));
      const storage::RedisReply page = reply[1];
      for (size_t i = 0; i + 1 < page.size(); i += 2) {
        const absl::Status status = visit(page[i].text(), page[i + 1].text());
        GCS_RETURN_IF_ERROR(
            Within(absl::StrCat("field ", Quoted(page[i].text()), " of ", key), status));
      }
      cursor = std::string(reply[0].text());
    } while (cursor != "0");
    return absl::OkStatus();
  }

  template <typename Record, typename Import>
  absl::Status ScanRecords(absl::string_view table, Import import) {
    return Scan(table, [&](absl::string_view /*id*/, absl::string_view value) {
      Record record;
      if (record.ParseFromArray(value.data(), static_cast<int>(value.size())))
        return import(record);
      return DataLoss("it is not a valid ", record.GetTypeName());
    });
  }

 private:
  const storage::RedisUrl& url_;
  storage::RedisConnection redis_;
};

// The release that the cluster's head has recorded, or else `fallback`.
absl::StatusOr<RayRelease> WriterOf(StockReader& reader, const RayRelease& fallback) {
  GCS_ASSIGN_OR_RETURN(const std::string text,
                       reader.Field(stock::kKeys, stock::FieldOf("cluster", "CLUSTER_METADATA")));
  const auto metadata = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!metadata.contains("ray_version") || !metadata["ray_version"].is_string()) return fallback;
  return RayRelease::Parse(metadata["ray_version"].get<std::string>());
}

absl::Status ImportAll(StockReader& reader, const RayRelease& release,
                       const control::Environment& env) {
  GCS_ASSIGN_OR_RETURN(const RayRelease writer, WriterOf(reader, release));
  GCS_RETURN_IF_ERROR(writer.CheckNotTooOld());
  GCS_RETURN_IF_ERROR(release.CheckReadsStoreOf(writer));
  const auto import = [&](const auto& record) { return Import(env, record); };
  GCS_RETURN_IF_ERROR(reader.ScanRecords<wire::GcsNodeInfo>(stock::kNodes, import));
  GCS_RETURN_IF_ERROR(reader.ScanRecords<wire::JobTableData>(stock::kJobs, import));
  GCS_RETURN_IF_ERROR(reader.ScanRecords<wire::WorkerTableData>(stock::kWorkers, import));
  GCS_RETURN_IF_ERROR(
      reader.Scan(stock::kGroups, [&](absl::string_view /*id*/, absl::string_view value) {
        GCS_ASSIGN_OR_RETURN(const auto group, ParseGroup(writer, std::string(value)));
        return import(group);
      }));
  GCS_RETURN_IF_ERROR(
      reader.ScanRecords<wire::ActorTableData>(stock::kActors, [&](const auto& actor) {
        GCS_ASSIGN_OR_RETURN(const std::string spec,
                             reader.Field(stock::kActorSpecs, actor.actor_id()));
        return Import(env, actor, spec);
      }));
  GCS_RETURN_IF_ERROR(
      reader.Scan(stock::kKeys, [&](absl::string_view field, absl::string_view value) {
        const size_t colon = field.find(':');
        if (!absl::StartsWith(field, kNamespaceMark) || colon == field.npos)
          return ImportKey(env, "", field, value);
        return ImportKey(env, field.substr(0, colon).substr(kNamespaceMark.size()),
                         field.substr(colon + 1), value);
      }));
  GCS_ASSIGN_OR_RETURN(const uint64_t last_job_number, reader.Counter(stock::kJobCounter));
  FinishImport(env, last_job_number);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<bool> ImportFromStock(const storage::RedisUrl& url, const RayRelease& release,
                                     const control::Environment& env, std::string& cluster_id) {
  StockReader reader(url);
  GCS_ASSIGN_OR_RETURN(const std::string stock_id,
                       reader.Field(stock::kKeys, stock::FieldOf("cluster", "ray_cluster_id")));
  if (stock_id.empty()) return false;
  if (!url.imports_ray) {
    return FailedPrecondition(
        "an import of Ray's own data is unfinished; set GCS_IMPORT_RAY=1 again");
  }
  cluster_id = stock_id;
  GCS_RETURN_IF_ERROR(Within("cannot import Ray's data", ImportAll(reader, release, env)));
  Log(Severity::kInfo, "imported the data of Ray's own server, which stays where it is");
  return true;
}

absl::Status MirrorSessionName(const storage::RedisUrl& url, const std::string& name) {
  return storage::RedisConnection(url)
      .RunAnywhere(
          {"HSET", KeyOf(url, stock::kKeys), stock::FieldOf("session", "session_name"), name})
      .status();
}

}  // namespace gcs::ray
