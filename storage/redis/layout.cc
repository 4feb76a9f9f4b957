#include "storage/redis/layout.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "storage/format.h"
#include "storage/replication/position_text.h"

namespace gcs::storage {
namespace {

using Halves = std::pair<absl::string_view, absl::string_view>;

// On Redis 7.2.0 to 7.2.4, an older server has left such as "1e+8".
bool ParseBeat(absl::string_view text, uint64_t& beat) {
  double number = 0;
  if (!absl::SimpleAtod(text, &number) || std::isnan(number) || number < 0 || number >= 0x1p53)
    return false;
  beat = static_cast<uint64_t>(number);
  return true;
}

std::optional<Standby> ParseStandby(absl::string_view field, absl::string_view value, int64_t now) {
  const Halves halves = absl::StrSplit(value, ' ');
  int64_t expiry = 0;
  Revision revision = 0;
  if (absl::ConsumePrefix(&field, kStandbyField) && absl::SimpleAtoi(halves.first, &expiry) &&
      absl::SimpleAtoi(halves.second, &revision) && expiry >= now) {
    return Standby{std::string(field), revision};
  }
  return std::nullopt;
}

}  // namespace

std::string KindsOf(const Batch& batch) {
  std::string kinds(batch.size(), 'p');
  absl::flat_hash_set<absl::string_view> erased;
  absl::flat_hash_set<absl::string_view> put_again;
  for (size_t i = 0; i < batch.size(); ++i) {
    const Batch::Write write = batch[i];
    if (!write.value) {
      kinds[i] = 'e';
      erased.insert(write.key);
      put_again.erase(write.key);
    } else if (!erased.empty() && erased.contains(write.key)) {
      put_again.insert(write.key);
    }
  }
  for (size_t i = 0; i < batch.size() && !put_again.empty(); ++i) {
    if (kinds[i] == 'e' && put_again.contains(batch[i].key)) kinds[i] = 'u';
  }
  return kinds;
}

absl::StatusOr<Head> ParseHead(const RedisReply& reply, absl::string_view run_id) {
  const RedisReply pairs = reply[2];
  std::map<absl::string_view, absl::string_view> fields;
  for (size_t i = 0; i + 1 < pairs.size(); i += 2) fields[pairs[i].text()] = pairs[i + 1].text();
  Head head;
  if (fields.empty()) return head;
  GCS_RETURN_IF_ERROR(CheckFormatVersion(fields["format"]));

  Claim& claim = head.claim;
  uint32_t lease_ms = 0;
  const bool is_sound =
      ParseEpoch(fields["epoch"], claim.epoch) && ParseBeat(fields["beat"], head.beat) &&
      absl::SimpleAtoi(fields["revision"], &head.position.revision) &&
      (fields["lease_ms"].empty() || absl::SimpleAtoi(fields["lease_ms"], &lease_ms)) &&
      ParseLineage(fields["lineage"], claim.lineage);
  if (!is_sound) return DataLoss("the store's head is damaged");
  claim.address = std::string(fields["address"]);
  claim.lease = absl::Milliseconds(lease_ms);
  head.position.writer = std::string(fields["writer"]);
  head.store_process_changed = fields["server"] != run_id;
  head.records_missing = fields["filled"] == "1" && reply[0].integer() == 0;
  for (const auto& [field, value] : fields) {
    const std::optional<Standby> standby = ParseStandby(field, value, reply[1].integer());
    if (standby && standby->address != claim.address) head.standbys.push_back(*standby);
  }
  return head;
}

absl::StatusOr<LogEntry> ParseLogEntry(const RedisReply& fields) {
  constexpr size_t kHeading = 10;
  const absl::string_view kinds = fields[9].text();
  LogEntry entry{{0, std::string(fields[3].text())}, {0, std::string(fields[7].text())}, nullptr};
  if (!absl::SimpleAtoi(fields[1].text(), &entry.from.revision) ||
      !absl::SimpleAtoi(fields[5].text(), &entry.to.revision) ||
      entry.to.revision <= entry.from.revision || fields.size() != kHeading + 2 * kinds.size()) {
    return DataLoss("an entry of the store's log is damaged");
  }
  Batch batch;
  batch.revision = entry.to.revision;
  for (size_t i = 0; i < kinds.size(); ++i) {
    const absl::string_view key = fields[kHeading + 2 * i].text();
    const absl::string_view rest = fields[kHeading + 2 * i + 1].text();
    kinds[i] == 'p' ? batch.Put(key, rest) : batch.Erase(key, rest);
  }
  entry.batch = std::make_shared<const Batch>(std::move(batch));
  return entry;
}

}  // namespace gcs::storage
