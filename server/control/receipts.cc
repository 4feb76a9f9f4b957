#include "server/control/receipts.h"

#include <algorithm>

#include "base/bytes.h"
#include "server/control/counters.h"

namespace gcs::control {
namespace {

// Past this, a client's oldest outcomes are dropped although it still awaits them.
constexpr size_t kBytesPerClient = 8 * kMiB;
constexpr size_t kOutcomeOverhead = 64;

// The newest revision among the rows of all clients that have expired.
constexpr char kExpiredThrough[] = "receipts_expired_through";

std::string RowKey(absl::string_view client, Revision revision) {
  return absl::StrCat(client, BigEndian(revision));
}

}  // namespace

void Receipts::Client::Add(uint64_t sequence, Outcome outcome) {
  const size_t cost = kOutcomeOverhead + outcome.body.size();
  const size_t before = outcomes.size();
  outcomes.insert(outcomes.end(), {sequence, std::move(outcome)});
  if (outcomes.size() > before) bytes += cost;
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
  while (!unsaved.empty() && !outcomes.contains(unsaved.front())) unsaved.pop_front();
}

void Receipts::Recover() {
  for (auto at = world_.durable.view(kReceipts).rows.Seek(""); at.valid(); at.Next())
    Load(at.row());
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
               {static_cast<absl::StatusCode>(record_.codes(i)), record_.bodies(i)});
    highest = std::max(highest, record_.sequences(i));
  }
  client.rows.push_back({row.revision(), highest});
  client.lowest_awaited = std::max(client.lowest_awaited, record_.lowest_awaited());
  client.dropped_through = std::max(client.dropped_through, record_.dropped_through());
  client.Prune();
}

Receipts::Client& Receipts::Open(absl::string_view id) {
  auto found = clients_.find(id);
  if (found == clients_.end()) {
    if (clients_.size() >= world_.options.max_client_records + expiring_) ExpireLeastRecent();
    found = clients_.try_emplace(id).first;
    world_.deadlines.Arm(kReceiptsTable, id, world_.options.client_record_ttl, 0);
  }
  found->second.last_use = ++uses_;
  return found->second;
}

// A tenth at a time, so that the search is rare.
void Receipts::ExpireLeastRecent() {
  std::vector<std::pair<uint64_t, absl::string_view>> by_use;
  by_use.reserve(clients_.size());
  for (const auto& [id, client] : clients_) by_use.emplace_back(client.last_use, id);
  expiring_ = std::min(by_use.size(), expiring_ + by_use.size() / 10 + 1);
  std::ranges::nth_element(by_use, by_use.begin() + static_cast<ptrdiff_t>(expiring_));
  for (size_t i = 0; i < expiring_; ++i) {
    world_.deadlines.Arm(kReceiptsTable, by_use[i].second, absl::ZeroDuration(), 0);
  }
}

std::optional<Outcome> Receipts::Recall(const CallId& id) {
  Revision dropped_through = 0;
  if (const auto found = clients_.find(id.client); found != clients_.end()) {
    const Client& client = found->second;
    if (id.sequence < client.lowest_awaited) {
      return Outcome::Failure(Aborted("call ", id.sequence, " is no longer awaited by its client"));
    }
    if (const auto known = client.outcomes.find(id.sequence); known != client.outcomes.end()) {
      return known->second;
    }
    dropped_through = client.dropped_through;
  }
  if (id.resent_since == 0) return std::nullopt;
  state::Transaction txn(world_.durable);
  if (id.sequence > dropped_through && id.resent_since >= ReadCounter(txn, kExpiredThrough)) {
    return std::nullopt;
  }
  return Outcome::Failure(absl::UnknownError(
      "the write may or may not have happened: the server's record of it has expired"));
}

void Receipts::Remember(const CallId& id, const Outcome& outcome, bool durable) {
  Client& client = Open(id.client);
  client.lowest_awaited = std::max(client.lowest_awaited, id.lowest_awaited);
  client.Add(id.sequence, outcome);
  if (durable) client.unsaved.push_back(id.sequence);
  world_.deadlines.Renew(kReceiptsTable, id.client);
  client.Prune();
}

void Receipts::Save(absl::string_view client) {
  Client& known = Open(client);
  state::Transaction txn(world_.durable, state::Transaction::Amend{});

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
    const auto found = known.outcomes.find(sequence);
    if (found == known.outcomes.end()) continue;
    record_.add_sequences(sequence);
    record_.add_codes(static_cast<int>(found->second.code));
    record_.add_bodies(found->second.body);
    highest = std::max(highest, sequence);
  }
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
    world_.deadlines.Arm(kReceiptsTable, client, absl::ZeroDuration(), 0);
    return;
  }
  clients_.erase(found);
  if (expiring_ > 0) --expiring_;
}

void Receipts::DisownAll(Context& context) {
  WriteCounter(context.txn, kExpiredThrough, context.txn.revision());
}

}  // namespace gcs::control
