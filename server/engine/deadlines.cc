#include "server/engine/deadlines.h"

#include <algorithm>

namespace gcs::control {

const std::string& Deadlines::Name(uint8_t table_id, absl::string_view key) {
  return name_.assign(1, static_cast<char>(table_id)).append(key.data(), key.size());
}

absl::Duration Deadlines::Now() const {
  return served_ + std::min(loop_.Monotonic() - last_tick_, 2 * kTick);
}

void Deadlines::Tick(bool serving, Revision durable) {
  if (serving) served_ = Now();
  last_tick_ = loop_.Monotonic();
  std::erase_if(young_, [&](const auto& young) { return young.first <= durable; });
  if (!serving) return;
  for (const auto& [revision, young] : young_) Renew(young.table_id, young.key);
}

void Deadlines::Arm(uint8_t table_id, absl::string_view key, absl::Duration term,
                    Revision revision) {
  if (empty() && on_first_) {
    last_tick_ = loop_.Monotonic();
    on_first_();
  }
  Disarm(table_id, key);
  const absl::Duration due = Now() + term;
  const auto entry = entries_.emplace(Name(table_id, key), Entry{term, due, due, revision}).first;
  queue_.emplace(due, entry->first);
  young_.emplace_back(revision, Due{table_id, std::string(key)});
}

void Deadlines::Disarm(uint8_t table_id, absl::string_view key) {
  const auto found = entries_.find(Name(table_id, key));
  if (found == entries_.end()) return;
  queue_.erase({found->second.queued_for, found->first});
  entries_.erase(found);
}

std::optional<Revision> Deadlines::ArmedAt(uint8_t table_id, absl::string_view key) {
  const auto found = entries_.find(Name(table_id, key));
  return found == entries_.end() ? std::nullopt : std::optional(found->second.revision);
}

void Deadlines::Renew(uint8_t table_id, absl::string_view key) {
  const auto found = entries_.find(Name(table_id, key));
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  entry.due = std::max(entry.due, Now() + entry.term);
}

void Deadlines::Confirm(uint8_t table_id, absl::string_view key) {
  const auto found = entries_.find(Name(table_id, key));
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  entry.due = Now() + entry.term;
  if (entry.queued_for <= entry.due) return;
  queue_.erase({std::exchange(entry.queued_for, entry.due), found->first});
  queue_.emplace(entry.due, found->first);
}

void Deadlines::ExtendAll(absl::Duration grace) {
  for (auto& [name, entry] : entries_) entry.due += grace;
}

void Deadlines::SpareAll(absl::Duration grace) {
  const absl::Duration earliest = Now() + grace;
  for (auto& [name, entry] : entries_) entry.due = std::max(entry.due, earliest);
}

bool Deadlines::AnyDue() {
  while (!queue_.empty() && queue_.begin()->first <= served_) {
    const absl::string_view name = queue_.begin()->second;
    Entry& entry = entries_.find(name)->second;
    if (entry.due <= served_) return true;
    queue_.erase(queue_.begin());
    entry.queued_for = entry.due;
    queue_.emplace(entry.due, name);
  }
  return false;
}

Deadlines::Due Deadlines::TakeDue() {
  const absl::string_view name = queue_.begin()->second;
  Due due{static_cast<uint8_t>(name[0]), std::string(name.substr(1))};
  Disarm(due.table_id, due.key);
  return due;
}

}  // namespace gcs::control
