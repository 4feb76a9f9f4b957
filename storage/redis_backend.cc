#include "storage/redis_backend.h"

#include <algorithm>
#include <atomic>
#include <optional>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/escaping.h"
#include "absl/time/clock.h"
#include "base/event_loop.h"
#include "storage/commit_thread.h"
#include "storage/format.h"
#include "storage/redis_connection.h"
#include "storage/redis_scripts.h"

namespace gcs::storage {
namespace {

constexpr absl::Duration kLease = absl::Milliseconds(800);
// We count our lease as this much shorter, in case Redis's clock runs faster than ours.
constexpr absl::Duration kLeaseMargin = absl::Milliseconds(50);
constexpr absl::Duration kRenewEvery = absl::Milliseconds(150);
constexpr size_t kLogBytes = 64 * kMiB;
// What a log entry is charged on top of its keys and values.
constexpr size_t kLogEntryOverhead = 128;
constexpr size_t kScanReplyBytes = 4 * kMiB;

class RedisBackend final : public Backend {
 public:
  RedisBackend(Executor& loop, RedisUrl url)
      : loop_(loop),
        location_(url.ToString()),
        ray_prefix_(absl::StrCat("RAY", url.name_space, "@")),
        head_key_(Key("head")),
        records_key_(Key("records")),
        log_key_(Key("log")),
        imports_ray_(url.imports_ray),
        connection_(std::move(url)) {}

  ~RedisBackend() override {
    thread_.reset();
    if (epoch_.empty() || !connection_.connected()) return;
    connection_.Run({"EVAL", kReleaseScript, "1", head_key_, epoch_}).IgnoreError();
  }

  absl::Status Claim(absl::string_view random_part) {
    const std::string version = absl::StrCat(kFormatVersion);
    const std::string ray_key = ray_prefix_ + "KV";
    const std::string& foreign_key = imports_ray_ ? head_key_ : ray_key;
    const absl::Duration give_up = MonotonicNow() + 3 * kLease;
    for (;;) {
      GCS_ASSIGN_OR_RETURN(
          const RedisReply reply,
          connection_.Run({"EVAL", kClaimScript, "4", head_key_, records_key_, log_key_,
                           foreign_key, version, random_part, lease_ms_}));
      const absl::string_view verdict = reply[0].text();
      if (verdict == "claimed" && absl::SimpleAtoi(reply[2].text(), &revision_)) {
        epoch_ = std::string(reply[1].text());
        return absl::OkStatus();
      }
      if (verdict == "format") GCS_RETURN_IF_ERROR(CheckFormatVersion(reply[1].text()));
      if (verdict == "foreign" && reply[1].text() == ray_key) {
        return FailedPrecondition("the namespace holds the data of Ray's own server (",
                                  Quoted(ray_key),
                                  ") and none of ours; set GCS_IMPORT_RAY=1 to convert it, which "
                                  "leaves the original in place, or choose another namespace");
      }
      if (verdict != "busy") {
        return FailedPrecondition("not a GCS store: the namespace holds ", Quoted(reply[1].text()),
                                  " and no head of ours; choose another with ?namespace=NAME");
      }
      if (MonotonicNow() > give_up) {
        return FailedPrecondition("the store is in use by another server");
      }
      absl::SleepFor(kLease / 20);
    }
  }

  absl::StatusOr<Revision> Load(Visitor visit) override {
    std::string cursor = "0";
    size_t count = 16;
    do {
      GCS_ASSIGN_OR_RETURN(const RedisReply reply, connection_.Run({"HSCAN", records_key_, cursor,
                                                                    "COUNT", absl::StrCat(count)}));
      const RedisReply page = reply[1];
      size_t bytes = 0;
      for (size_t i = 0; i + 1 < page.size(); i += 2) {
        visit(page[i].text(), page[i + 1].text());
        bytes += page[i + 1].text().size();
      }
      count = std::clamp<size_t>(bytes < kScanReplyBytes ? count * 2 : count / 2, 4, 4096);
      cursor = std::string(reply[0].text());
      // Also shows that nobody else has written since the claim.
      GCS_RETURN_IF_ERROR(Write({}));
    } while (cursor != "0");
    const Revision loaded = revision_;
    thread_.emplace(
        loop_, [this](absl::Span<const Batch> batches) { return WriteOrWait(batches); },
        kRenewEvery);
    return loaded;
  }

  void Commit(Batch batch, Done done) override {
    thread_->Commit(std::move(batch), std::move(done));
  }

  bool HoldsLease() const override {
    return absl::ToInt64Nanoseconds(MonotonicNow()) < lease_end_ns_.load();
  }

  bool MayGoBack() const override { return true; }
  Health health() const override { return thread_ ? thread_->health() : Health{}; }
  std::string location() const override { return location_; }

 private:
  // Ray's clean-up deletes by this prefix, and the tag puts us in the Cluster slot of Ray's KV.
  std::string Key(absl::string_view name) const {
    return absl::StrCat(ray_prefix_, "{", ray_prefix_, "KV}:", name);
  }

  // Once serving, even a refused login is an outage that an operator can end.
  absl::Status WriteOrWait(absl::Span<const Batch> batches) {
    const absl::Status status = Write(batches);
    return absl::IsUnauthenticated(status) ? Unavailable(status.message()) : status;
  }

  // Safe to repeat: the script skips what is stored. With no batches, it only renews the lease.
  absl::Status Write(absl::Span<const Batch> batches) {
    Batch renewal;
    renewal.revision = revision_;
    if (batches.empty()) batches = {&renewal, 1};

    const absl::Duration sent = MonotonicNow();
    Revision previous = revision_;
    for (const Batch& batch : batches) {
      GCS_RETURN_IF_ERROR(Send(batch, std::exchange(previous, batch.revision)));
    }
    for (size_t i = 0; i < batches.size(); ++i) {
      GCS_ASSIGN_OR_RETURN(const RedisReply reply, connection_.Receive());
      if (absl::Status verdict = Judge(reply); !verdict.ok()) {
        epoch_.clear();
        lease_end_ns_ = 0;
        return verdict;
      }
    }
    revision_ = previous;
    lease_end_ns_ = absl::ToInt64Nanoseconds(sent + kLease - kLeaseMargin);
    return absl::OkStatus();
  }

  absl::Status Judge(const RedisReply& reply) const {
    if (reply[0].text() == "stored") return absl::OkStatus();
    if (reply[0].text() == "fenced") {
      return Aborted("the store now belongs to another server (epoch ", reply[1].text(), ")");
    }
    return DataLoss("Redis has lost writes: it is at revision ", reply[1].text(),
                    " and had stored ", revision_);
  }

  absl::Status Send(const Batch& batch, Revision previous) {
    // The script puts before it erases, so only the last write to each key may reach it.
    std::vector<absl::string_view> puts;
    std::vector<absl::string_view> erases;
    absl::flat_hash_set<absl::string_view> seen(batch.size());
    for (size_t i = batch.size(); i-- > 0;) {
      const auto [key, value] = batch[i];
      if (!seen.insert(key).second) continue;
      auto& pairs = value ? puts : erases;
      pairs.insert(pairs.end(), {key, value.value_or("")});
    }
    const std::string numbers[] = {absl::StrCat(batch.bytes() + kLogEntryOverhead),
                                   absl::StrCat(kLogBytes), absl::StrCat(previous),
                                   absl::StrCat(batch.revision), absl::StrCat(puts.size() / 2)};
    const auto& [size, log_limit, from, to, put_count] = numbers;
    std::vector<absl::string_view> command = {
        "EVAL",    kCommitScript, "3",       head_key_, records_key_, log_key_,
        lease_ms_, size,          log_limit, "epoch",   epoch_,       "previous",
        from,      "revision",    to,        "puts",    put_count};
    command.insert(command.end(), puts.begin(), puts.end());
    command.insert(command.end(), erases.begin(), erases.end());
    return connection_.Send(command);
  }

  Executor& loop_;
  const std::string location_;
  const std::string ray_prefix_;
  const std::string head_key_;
  const std::string records_key_;
  const std::string log_key_;
  const bool imports_ray_;
  const std::string lease_ms_ = absl::StrCat(absl::ToInt64Milliseconds(kLease));
  std::atomic<int64_t> lease_end_ns_ = 0;

  // These belong to the commit thread while it runs.
  RedisConnection connection_;
  std::string epoch_;  // Empty unless the store is ours.
  Revision revision_ = 0;

  std::optional<CommitThread> thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Backend>> OpenRedis(Executor& loop, Random& random, RedisUrl url) {
  auto backend = std::make_unique<RedisBackend>(loop, std::move(url));
  GCS_RETURN_IF_ERROR(backend->Claim(absl::BytesToHexString(random.Bytes(8))));
  return backend;
}

}  // namespace gcs::storage
