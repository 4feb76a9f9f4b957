#include "tests/faults/traffic.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "accessors/key_value_accessor.h"

namespace gcs {
namespace {

using Operation = History::Operation;
using Notification = History::Notification;

constexpr char kNamespace[] = "traffic";
constexpr const char* kKeys[] = {"a", "b", "c", "d"};

Notification ToNotification(const Change<v1::KeyValue>& change) {
  if (change.type == ChangeType::kGap) return {"", Notification::Kind::kGap};
  if (change.type == ChangeType::kSynced) {
    return {"", Notification::Kind::kSynced, "", {}, change.cursor->revision() - 1};
  }
  return {"", Notification::Kind::kChange, change.record.key(),
          change.type == ChangeType::kPut ? History::Value(change.record.value()) : std::nullopt,
          change.revision};
}

}  // namespace

void Traffic::AddClient(const std::string& name, KeyValueAccessor& kv) {
  Client& client = clients_.emplace_back(name, kv);
  const auto note = [this, &client](const auto& change) { Note(client, ToNotification(change)); };
  kv.AsyncSubscribePrefix(kNamespace, "", {.mark_first_sync = true}, note, nullptr).Detach();
}

void Traffic::Note(Client& client, Notification notification) {
  const Lock lock(mutex_);
  notification.client = client.name;
  notification.time = ++time_;
  if (notification.kind == Notification::Kind::kChange) {
    client.copy[notification.key] = notification.value;
    if (!client.is_synced) notification.kind = Notification::Kind::kRestated;
  } else {
    client.is_synced = notification.kind == Notification::Kind::kSynced;
  }
  if (client.is_synced) client.heard = notification.revision;
  history_.notifications.push_back(std::move(notification));
}

Operation Traffic::Choose(Client& client) {
  Operation operation{client.name, static_cast<Operation::Kind>(random_.Below(3)),
                      kKeys[random_.Below(std::size(kKeys))]};
  if (operation.kind == Operation::Kind::kRead) return operation;
  operation.value = absl::StrCat("v", history_.operations.size());
  if (operation.kind == Operation::Kind::kWrite) return operation;
  operation.expected = client.copy[operation.key];
  if (operation.expected && random_.Below(3) == 0) operation.value.reset();
  return operation;
}

void Traffic::Step() {
  for (Client& client : clients_) {
    std::optional<Operation> operation;
    {
      const Lock lock(mutex_);
      if (client.under_way < 2) operation = Choose(client);
    }
    if (operation) Start(client, *std::move(operation));
  }
}

void Traffic::ReadAll() {
  for (Client& client : clients_) {
    for (const char* key : kKeys) Start(client, {client.name, Operation::Kind::kRead, key});
  }
}

void Traffic::Start(Client& client, Operation operation) {
  size_t index = 0;
  {
    const Lock lock(mutex_);
    ++client.under_way;
    operation.called = ++time_;
    index = history_.operations.size();
    history_.operations.push_back(operation);
  }
  const std::string& key = operation.key;
  if (operation.kind == Operation::Kind::kRead) {
    client.kv.AsyncGet(kNamespace, key, [this, &client, index](const auto& entry) {
      Finish(client, index, absl::IsNotFound(entry.status()) ? absl::OkStatus() : entry.status(), 0,
             entry.ok() ? History::Value(entry->value()) : std::nullopt);
    });
    return;
  }
  KeyTransaction transaction;
  if (operation.kind == Operation::Kind::kSwap) {
    transaction.If(kNamespace, key, operation.expected ? IfValue(*operation.expected) : IfAbsent());
  }
  operation.value ? transaction.Put(kNamespace, key, *operation.value)
                  : transaction.Delete(kNamespace, key);
  client.kv.AsyncTransact(transaction, [this, &client, index](const auto& revision) {
    Finish(client, index, revision.status(), revision.value_or(0));
  });
}

void Traffic::Finish(Client& client, size_t index, const absl::Status& status, uint64_t revision,
                     History::Value read) {
  const Lock lock(mutex_);
  --client.under_way;
  if (!status.ok() && !absl::IsAborted(status) && !absl::IsAlreadyExists(status)) return;
  Operation& operation = history_.operations[index];
  operation.outcome = status.ok() ? Operation::Outcome::kDone : Operation::Outcome::kRefused;
  operation.returned = ++time_;
  operation.revision = revision;
  if (operation.kind == Operation::Kind::kRead) {
    client.known[operation.key] = operation.value = std::move(read);
  }
  if (revision != 0) ++writes_done_;
  last_revision_ = std::max(last_revision_, revision);
}

bool Traffic::IsIdle() const {
  const Lock lock(mutex_);
  return std::ranges::all_of(clients_, [](const Client& one) { return one.under_way == 0; });
}

bool Traffic::AreSubscribersUpToDate() const {
  const Lock lock(mutex_);
  return std::ranges::all_of(clients_, [last = last_revision_](const Client& one) {
    return one.is_synced && one.heard >= last;
  });
}

bool Traffic::DoCopiesMatchReads() const {
  const Lock lock(mutex_);
  return std::ranges::all_of(clients_, [](Client one) {
    return std::ranges::all_of(kKeys, [&](auto key) { return one.copy[key] == one.known[key]; });
  });
}

size_t Traffic::writes_done() const {
  const Lock lock(mutex_);
  return writes_done_;
}

History Traffic::history() const {
  const Lock lock(mutex_);
  return history_;
}

}  // namespace gcs
