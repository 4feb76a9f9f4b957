#include "server/engine/receipts.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/status.h"
#include "server/schema/bookkeeping.h"
#include "server/schema/counters.h"

namespace gcs::control {
namespace {

// Past this, a client's oldest outcomes are dropped although it still awaits them.
constexpr size_t kBytesPerClient = 8 * kMiB;
constexpr size_t kOutcomeOverhead = 64;

constexpr auto kSequence = &std::pair<uint64_t, Outcome>::first;

// The newest revision among the rows of all clients that have expired.
constexpr char kExpiredThrough[] = "receipts_expired_through";

std::string RowKey(absl::string_view client, Revision revision) {
  return absl::StrCat(client, BigEndian(revision));
}

}  // namespace

// Nearly all numbers come in order, and most without gaps.
const Outcome* Receipts::Client::Find(uint64_t sequence) const {
  if (outcomes.empty() || sequence > outcomes.back().first) return nullptr;
  const uint64_t guess = sequence - outcomes.front().first;
  if (guess < outcomes.size() && outcomes[guess].first == sequence) return &outcomes[guess].second;
  const auto found = std::ranges::lower_bound(outcomes, sequence, {}, kSequence);
  return found->first == sequence ? &found->second : nullptr;
}

void Receipts::Client::Add(uint64_t sequence, Outcome outcome) {
  if (Find(sequence) != nullptr) return;
  bytes += kOutcomeOverhead + outcome.body.size();
  const bool is_last = outcomes.empty() || sequence > outcomes.back().first;
  outcomes.emplace(
      is_last ? outcomes.end() : std::ranges::lower_bound(outcomes, sequence, {}, kSequence),
      sequence, std::move(outcome));
}

void Receipts::Client::Prune() {
  auto kept = outcomes.begin();
  for (; kept != outcomes.end(); ++kept) {
    if (kept->first >= lowest_awaited) {
      if (bytes <= kBytesPerClient) break;
      dropped_through = std::max(dropped_through, kept->first);
    }
    bytes -= kOutcomeOverhead + kept->second.body.size();
  }
  if (kept == outcomes.begin()) return;
  outcomes.erase(outcomes.begin(), kept);
  while (!unsaved.empty() && Find(unsaved.front()) == nullptr) unsaved.pop_front();
}

void Receipts::Recover() {
  for (auto at = durable_.view(kReceipts).rows.Seek(""); at.valid(); at.Next()) Load(at.row());
}

void Receipts::Load(const state::Row& row) {
  const absl::string_view id = row.key().substr(0, row.key().size() - sizeof(Revision));
  Client& client = Open(id);
  kReceipts.Decode(row, record_);
  const int count =
      std::min({record_.sequences_size(), record_.codes_size(), record_.bodies_size()});
  uint64_t highest = 0;
  for (int i = 0; i < count; ++i) {
    client.Add(record_.sequences(i),
               {static_cast<absl::StatusCode>(record_.codes(i)), record_.bodies(i), 0,
                i < record_.digests_size() ? record_.digests(i) : 0});
    highest = std::max(highest, record_.sequences(i));
  }
  client.rows.push_back({row.revision(), highest});
  client.lowest_awaited = std::max(client.lowest_awaited, record_.lowest_awaited());
  client.dropped_through = std::max(client.dropped_through, record_.dropped_through());
  client.Prune();
}

Receipts::Client* Receipts::Find(absl::string_view id) {
  if (recent_ == nullptr || recent_->first != id) {
    const auto found = clients_.find(id);
    recent_ = found == clients_.end() ? nullptr : &*found;
  }
  return recent_ == nullptr ? nullptr : &recent_->second;
}

Receipts::Client& Receipts::Open(absl::string_view id) {
  Client* client = Find(id);
  if (client == nullptr) {
    if (clients_.size() >= options_.max_client_records + expiring_) ExpireLeastRecent();
    client = &clients_[id];
    deadlines_.Arm(kReceiptsTable, id, options_.client_record_ttl, 0);
  }
  client->last_use = ++uses_;
  return *client;
}

// A tenth at a time, so that the search is rare.
void Receipts::ExpireLeastRecent() {
  std::vector<std::pair<uint64_t, absl::string_view>> by_use;
  by_use.reserve(clients_.size());
  for (const auto& [id, client] : clients_) by_use.emplace_back(client.last_use, id);
  expiring_ = std::min(by_use.size(), expiring_ + by_use.size() / 10 + 1);
  std::ranges::nth_element(by_use, by_use.begin() + static_cast<ptrdiff_t>(expiring_));
  for (size_t i = 0; i < expiring_; ++i) {
    deadlines_.Arm(kReceiptsTable, by_use[i].second, absl::ZeroDuration(), 0);
  }
}

std::optional<Outcome> Receipts::Recall(const CallId& id) {
  Revision dropped_through = 0;
  if (const Client* client = Find(id.client)) {
    if (id.sequence < client->lowest_awaited) {
      return Outcome::Failure(Aborted("call ", id.sequence, " is no longer awaited by its client"));
    }
    if (const Outcome* known = client->Find(id.sequence)) {
      if (known->digest == id.digest || known->digest == 0 || id.digest == 0) return *known;
      return Outcome::Failure(Invalid("this client has used the sequence number ", id.sequence,
                                      " for another request"));
    }
    dropped_through = client->dropped_through;
  }
  if (id.resent_since == 0) return std::nullopt;
  state::Transaction txn(durable_);
  if (id.sequence > dropped_through && id.resent_since >= ReadCounter(txn, kExpiredThrough)) {
    return std::nullopt;
  }
  return Outcome::Failure(absl::UnknownError(
      "the write may or may not have happened: the server's record of it has expired"));
}

void Receipts::Remember(const CallId& id, Outcome outcome, bool durable) {
  outcome.digest = id.digest;
  Client& client = Open(id.client);
  client.lowest_awaited = std::max(client.lowest_awaited, id.lowest_awaited);
  client.Add(id.sequence, std::move(outcome));
  if (durable) client.unsaved.push_back(id.sequence);
  deadlines_.Renew(kReceiptsTable, id.client);
  client.Prune();
}

void Receipts::Save(absl::string_view client) {
  Client& known = Open(client);
  state::Transaction txn(durable_, state::Transaction::Amend{});

  const uint64_t first_needed = std::max(known.lowest_awaited, known.dropped_through + 1);
  while (!known.rows.empty() && known.rows.front().highest_sequence < first_needed && !txn.full()) {
    txn.Erase(kReceipts, RowKey(client, known.rows.front().revision));
    known.rows.pop_front();
  }

  record_.Clear();
  record_.set_lowest_awaited(known.lowest_awaited);
  record_.set_dropped_through(known.dropped_through);
  uint64_t highest = 0;
  for (const uint64_t sequence : known.unsaved) {
    const Outcome* outcome = known.Find(sequence);
    if (outcome == nullptr) continue;
    record_.add_sequences(sequence);
    record_.add_codes(static_cast<int>(outcome->code));
    record_.add_bodies(outcome->body);
    record_.add_digests(outcome->digest);
    highest = std::max(highest, sequence);
  }
  if (std::ranges::count(record_.digests(), 0) == record_.digests_size()) record_.clear_digests();
  known.unsaved.clear();
  known.rows.push_back({txn.revision(), highest});
  txn.Put(kReceipts, RowKey(client, txn.revision()), record_);
  txn.Commit();
}

void Receipts::Expire(Context& context, absl::string_view client) {
  const auto found = clients_.find(client);
  if (found == clients_.end()) return;
  std::deque<Client::SavedRow>& rows = found->second.rows;
  if (!rows.empty() && rows.back().revision > ReadCounter(context.txn, kExpiredThrough)) {
    WriteCounter(context.txn, kExpiredThrough, rows.back().revision);
  }
  for (; !rows.empty() && !context.txn.full(); rows.pop_front()) {
    context.txn.Erase(kReceipts, RowKey(client, rows.front().revision));
  }
  if (!rows.empty()) {
    deadlines_.Arm(kReceiptsTable, client, absl::ZeroDuration(), 0);
    return;
  }
  recent_ = nullptr;
  clients_.erase(found);
  if (expiring_ > 0) --expiring_;
}

void Receipts::DisownAll(Context& context) {
  WriteCounter(context.txn, kExpiredThrough, context.txn.revision());
}

}  // namespace gcs::control
