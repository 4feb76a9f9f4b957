#include "storage/redis/store.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "base/async/event_loop.h"
#include "base/bytes.h"
#include "base/log.h"
#include "base/status.h"
#include "storage/redis/connection.h"
#include "storage/redis/layout.h"
#include "storage/redis/scripts.h"
#include "storage/replication/position_text.h"

namespace gcs::storage {
namespace {

// What a log entry is charged on top of its keys and values.
constexpr size_t kLogEntryOverhead = 128;
// The log holds up to twice its limit, which is also at most this share of Redis's memory.
constexpr uint64_t kLogLimit = 32 * kMiB;
constexpr uint64_t kLogShare = 16;
constexpr size_t kScanReplyBytes = 4 * kMiB;
constexpr int kPagesPerScan = 8;
constexpr char kEntriesPerRead[] = "256";
constexpr char kReplicaPatienceMs[] = "250";

using Command = std::vector<absl::string_view>;

void AddPairs(const Batch& batch, Command& command) {
  for (size_t i = 0; i < batch.size(); ++i) {
    const Batch::Write write = batch[i];
    command.insert(command.end(), {write.key, write.value.value_or(write.note)});
  }
}

// Ray's clean-up deletes by this prefix, and the tag puts us in the Cluster slot of Ray's KV.
std::string KeyIn(const RedisUrl& url, const char* name) {
  return absl::StrCat("RAY", url.name_space, "@{RAY", url.name_space, "@KV}:", name);
}

class RedisStore final : public SharedStore {
 public:
  explicit RedisStore(const RedisUrl& url)
      : url_(url), ray_prefix_(absl::StrCat("RAY", url.name_space, "@")), redis_(url) {}

  absl::Status Check() {
    GCS_RETURN_IF_ERROR(CheckCommands());
    GCS_RETURN_IF_ERROR(CheckNamespace());
    GCS_ASSIGN_OR_RETURN(const RedisReply completed,
                         redis_.RunAnywhere({"EVAL", kCompleteScript, "3", head_, records_, log_,
                                             absl::StrCat(kFormatVersion)}));
    if (completed.integer() == 1)
      Log(Severity::kWarning, "completed a batch that was left half written in Redis");
    if (const std::string& policy = redis_.facts().eviction; absl::StartsWith(policy, "allkeys")) {
      Log(Severity::kWarning, "Redis has maxmemory-policy ", policy,
          " and may drop the store's keys when it is full; set noeviction");
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Head> ReadHead(const Standby* announced) override {
    const std::string now = absl::StrCat(absl::ToUnixSeconds(absl::Now()));
    Command command = {"EVAL", kReadScript, "3", head_, records_, log_, now};
    const std::string field = announced ? absl::StrCat(kStandbyField, announced->address) : "";
    const std::string revision = announced ? absl::StrCat(announced->revision) : "";
    if (announced != nullptr) command.insert(command.end(), {field, revision});
    GCS_ASSIGN_OR_RETURN(const RedisReply reply, redis_.Run(command));
    GCS_ASSIGN_OR_RETURN(Head head, ParseHead(reply, redis_.facts().run_id));
    if (head.claim.epoch.number == 0) {
      head.store_process_changed = MonotonicNow() < redis_.facts().started + url_.timing.grace;
    }
    return head;
  }

  absl::StatusOr<std::vector<LogEntry>> ReadLog(Revision after) override {
    GCS_ASSIGN_OR_RETURN(
        const RedisReply reply,
        redis_.Run({"XRANGE", log_, absl::StrCat(after + 1), "+", "COUNT", kEntriesPerRead}));
    std::vector<LogEntry> entries(reply.size());
    for (size_t i = 0; i < reply.size(); ++i) {
      GCS_ASSIGN_OR_RETURN(entries[i], ParseLogEntry(reply[i][1]));
    }
    return entries;
  }

  // Redis gathers the next page while this one is visited.
  absl::Status Scan(std::string& cursor, Backend::Visitor visit) override {
    GCS_RETURN_IF_ERROR(AskForPage(cursor.empty() ? "0" : cursor));
    for (int number = 1;; ++number) {
      GCS_ASSIGN_OR_RETURN(const RedisReply reply, redis_.Receive());
      const RedisReply page = reply[1];
      std::vector<absl::string_view> texts(page.size());
      size_t bytes = 0;
      for (size_t i = 0; i < texts.size(); ++i) bytes += (texts[i] = page[i].text()).size();
      const bool is_small = bytes < kScanReplyBytes;
      scan_count_ = std::clamp<size_t>(is_small ? scan_count_ * 2 : scan_count_ / 2, 4, 4096);
      cursor = reply[0].text() == "0" ? "" : std::string(reply[0].text());
      const bool goes_on = !cursor.empty() && is_small && number < kPagesPerScan;
      if (goes_on) GCS_RETURN_IF_ERROR(AskForPage(cursor));
      for (size_t i = 0; i + 1 < texts.size(); i += 2) visit(texts[i], texts[i + 1]);
      if (!goes_on) return absl::OkStatus();
    }
  }

  absl::StatusOr<bool> Take(const Head& seen, const Claim& claim) override {
    GCS_RETURN_IF_ERROR(redis_.Connect());
    GCS_RETURN_IF_ERROR(redis_.Send(
        {"EVAL", kTakeScript, "1", head_, ToString(seen.claim.epoch), absl::StrCat(seen.beat),
         absl::StrCat(seen.position.revision), "format", absl::StrCat(kFormatVersion), "epoch",
         ToString(claim.epoch), "address", claim.address, "lease_ms",
         absl::StrCat(absl::ToInt64Milliseconds(claim.lease)), "lineage", ToString(claim.lineage),
         "server", redis_.facts().run_id}));
    GCS_ASSIGN_OR_RETURN(const bool is_taken, Settle(1));
    if (is_taken) GCS_RETURN_IF_ERROR(DiscardStaged());
    return is_taken;
  }

  absl::StatusOr<bool> Append(const Epoch& epoch, Revision revision,
                              absl::Span<const LogEntry> entries) override {
    GCS_RETURN_IF_ERROR(redis_.Connect());
    const std::string name = ToString(epoch);
    for (const LogEntry& entry : entries) GCS_RETURN_IF_ERROR(Send(name, entry));
    if (entries.empty()) GCS_RETURN_IF_ERROR(Send(name, {{}, {revision}, nullptr}));
    return Settle(std::max<size_t>(entries.size(), 1));
  }

  absl::StatusOr<bool> Stage(const Epoch& epoch, size_t number, const Batch& page) override {
    const std::string texts[] = {ToString(epoch), absl::StrCat(number)};
    Command command = {"EVAL", kStageScript, "3", head_, staged_, log_, texts[0], texts[1]};
    AddPairs(page, command);
    GCS_ASSIGN_OR_RETURN(const RedisReply reply, redis_.Run(command));
    return reply.integer() == 1;
  }

  absl::StatusOr<bool> Replace(const Epoch& epoch, size_t pages, const Position& to) override {
    GCS_RETURN_IF_ERROR(
        redis_.Send({"EVAL", kReplaceScript, "4", head_, records_, log_, staged_, ToString(epoch),
                     absl::StrCat(pages), absl::StrCat(to.revision), to.writer}));
    return Settle(1);
  }

  void Release(const Epoch& epoch) override {
    if (!redis_.connected()) return;
    const auto released = redis_.Run({"EVAL", kReleaseScript, "1", head_, ToString(epoch)});
    if (released.ok() && released->integer() == 1) DiscardStaged().IgnoreError();
  }

 private:
  // None of these changes anything: the key does not exist, and HSET and XADD are malformed.
  absl::Status CheckCommands() {
    const std::string key = KeyIn(url_, "none");
    GCS_RETURN_IF_ERROR(redis_.CheckAllowed({{"EVAL", "return 0", "0"},
                                             {"EXISTS", key},
                                             {"HDEL", key, "f"},
                                             {"HGETALL", key},
                                             {"HMGET", key, "f"},
                                             {"HSCAN", key, "0"},
                                             {"HSET", key, "f", "v", "f"},
                                             {"RENAME", key, key},
                                             {"UNLINK", key},
                                             {"XADD", key, "no id", "f", "v"},
                                             {"XLEN", key},
                                             {"XRANGE", key, "-", "+"},
                                             {"XTRIM", key, "MAXLEN", "0"}}));
    if (url_.replicas == 0) return absl::OkStatus();
    return Within("the option replicas cannot be honoured",
                  redis_.CheckAllowed({{"WAIT", "0", "1"}}));
  }

  absl::Status CheckNamespace() {
    // While a Cluster moves our slot, it would refuse the script for naming Ray's absent key.
    GCS_ASSIGN_OR_RETURN(const RedisReply head, redis_.RunAnywhere({"EXISTS", head_}));
    if (head.integer() == 1) return absl::OkStatus();
    const std::string ray_key = ray_prefix_ + "KV";
    GCS_ASSIGN_OR_RETURN(const RedisReply foreign,
                         redis_.RunAnywhere({"EVAL", kForeignKeyScript, "4", head_, records_, log_,
                                             url_.imports_ray ? head_ : ray_key}));
    if (foreign.text() == ray_key) {
      return FailedPrecondition("the namespace holds the data of Ray's own server (",
                                Quoted(ray_key),
                                ") and none of ours; set GCS_IMPORT_RAY=1 to convert it, which "
                                "leaves the original in place, or choose another namespace");
    }
    if (!foreign.text().empty()) {
      return FailedPrecondition("not a GCS store: the namespace holds ", Quoted(foreign.text()),
                                " and no head of ours; choose another with ?namespace=NAME");
    }
    return absl::OkStatus();
  }

  // Apart from the scripts, since while a Cluster moves our slot it refuses those that name a key
  // which does not exist. If it comes late, a repair notices and starts again.
  absl::Status DiscardStaged() { return redis_.Ask({"UNLINK", staged_}).status(); }

  uint64_t LogLimit() const {
    const uint64_t memory = redis_.facts().max_memory;
    return memory == 0 ? kLogLimit : std::min(kLogLimit, memory / kLogShare);
  }

  absl::Status AskForPage(const std::string& cursor) {
    return redis_.SendNow({"HSCAN", records_, cursor, "COUNT", absl::StrCat(scan_count_)});
  }

  // An entry without a batch only renews the lease.
  absl::Status Send(const std::string& epoch, const LogEntry& entry) {
    const Batch* batch = entry.batch.get();
    const std::string size = absl::StrCat(batch ? batch->bytes() + kLogEntryOverhead : 0);
    const std::string limit = absl::StrCat(LogLimit());
    const std::string from = absl::StrCat(entry.from.revision);
    const std::string to = absl::StrCat(entry.to.revision);
    const std::string kinds = batch ? KindsOf(*batch) : "";
    Command command = {"EVAL", kAppendScript, "3", head_, records_, log_};
    command.insert(command.end(), {epoch, redis_.facts().run_id, size, limit, "previous", from,
                                   "previous_writer", entry.from.writer, "revision", to});
    if (batch != nullptr) {
      command.insert(command.end(), {"writer", entry.to.writer, "kinds", kinds});
      AddPairs(*batch, command);
    }
    return redis_.Send(command);
  }

  // Whether the writes that were sent have all happened, on as many replicas as the URL asks for.
  absl::StatusOr<bool> Settle(size_t writes) {
    if (url_.replicas > 0) {
      GCS_RETURN_IF_ERROR(redis_.Send({"WAIT", absl::StrCat(url_.replicas), kReplicaPatienceMs}));
    }
    bool are_done = true;
    for (size_t i = 0; i < writes; ++i) {
      GCS_ASSIGN_OR_RETURN(const RedisReply reply, redis_.Receive());
      are_done &= reply.integer() == 1;
    }
    if (url_.replicas == 0) return are_done;
    GCS_ASSIGN_OR_RETURN(const RedisReply confirmed, redis_.Receive());
    if (!are_done || confirmed.integer() >= url_.replicas) return are_done;
    return Unavailable("only ", confirmed.integer(), " of the ", url_.replicas,
                       " replicas that are asked for confirm Redis's writes");
  }

  const RedisUrl url_;
  const std::string ray_prefix_;
  const std::string head_ = KeyIn(url_, "head");
  const std::string records_ = KeyIn(url_, "records");
  const std::string log_ = KeyIn(url_, "log");
  const std::string staged_ = KeyIn(url_, "staged");
  RedisConnection redis_;
  size_t scan_count_ = 16;
};

}  // namespace

std::string RedisHeadKey(const RedisUrl& url) { return KeyIn(url, "head"); }

absl::StatusOr<std::unique_ptr<SharedStore>> OpenRedisStore(const RedisUrl& url) {
  auto store = std::make_unique<RedisStore>(url);
  GCS_RETURN_IF_ERROR(store->Check());
  return store;
}

}  // namespace gcs::storage
