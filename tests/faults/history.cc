#include "tests/faults/history.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/status.h"

namespace gcs {
namespace {

using Operation = History::Operation;
using Notification = History::Notification;
using Value = History::Value;

// The keys and values of a history need no escaping.
std::string Json(const Value& value) { return value ? "\"" + *value + "\"" : "null"; }

std::string Json(const Operation& one) {
  constexpr const char* kKinds[] = {"read", "write", "swap"};
  constexpr const char* kOutcomes[] = {"unknown", "done", "refused"};
  return absl::StrCat(
      R"({"type":")", kKinds[static_cast<int>(one.kind)], R"(","client":)", Json(one.client),
      R"(,"key":)", Json(one.key), R"(,"value":)", Json(one.value),
      one.kind == Operation::Kind::kSwap ? R"(,"expected":)" + Json(one.expected) : "",
      R"(,"outcome":")", kOutcomes[static_cast<int>(one.outcome)], R"(","called":)", one.called,
      R"(,"returned":)", one.returned, R"(,"revision":)", one.revision, "}");
}

std::string Json(const Notification& one) {
  constexpr const char* kKinds[] = {"change", "gap", "restated", "synced"};
  return absl::StrCat(R"({"type":")", kKinds[static_cast<int>(one.kind)], R"(","client":)",
                      Json(one.client), R"(,"key":)", Json(one.key), R"(,"value":)",
                      Json(one.value), R"(,"time":)", one.time, R"(,"revision":)", one.revision,
                      "}");
}

// One way in which the history so far can be explained.
struct Explanation {
  auto operator<=>(const Explanation&) const = default;

  Value value;
  // The operations that have been called and have not yet taken effect.
  std::set<const Operation*> waiting;
};

// Returns false if the operation could not have had its outcome now.
bool TakeEffect(const Operation& operation, Value& value) {
  if (operation.kind == Operation::Kind::kRead) return value == operation.value;
  const bool passes = operation.kind == Operation::Kind::kWrite || value == operation.expected;
  if (operation.outcome == Operation::Outcome::kRefused) return !passes;
  if (passes) value = operation.value;
  return passes;
}

// Every way to go on until `returning` has taken effect. The others can wait for their own return.
std::set<Explanation> Advance(std::set<Explanation> seen, const Operation* returning) {
  std::set<Explanation> result;
  for (std::vector<Explanation> open(seen.begin(), seen.end()); !open.empty();) {
    const Explanation from = std::move(open.back());
    open.pop_back();
    if (!from.waiting.contains(returning)) {
      result.insert(from);
      continue;
    }
    for (const Operation* next : from.waiting) {
      Explanation to = from;
      to.waiting.erase(next);
      if (TakeEffect(*next, to.value) && seen.insert(to).second) open.push_back(std::move(to));
    }
  }
  return result;
}

absl::Status CheckKey(const std::map<uint64_t, const Operation*>& events) {
  std::set<Explanation> explanations = {{}};
  for (const auto& [time, operation] : events) {
    if (time == operation->returned) {
      explanations = Advance(std::move(explanations), operation);
      if (explanations.empty()) return DataLoss("not linearizable: ", Json(*operation));
      continue;
    }
    std::set<Explanation> extended;
    for (Explanation one : explanations) {
      one.waiting.insert(operation);
      extended.insert(std::move(one));
    }
    explanations = std::move(extended);
  }
  return absl::OkStatus();
}

using Writes = std::map<uint64_t, const Operation*>;
using Copy = std::map<std::string, std::string>;

void Apply(const std::string& key, const Value& value, Copy& copy) {
  copy.erase(key);
  if (value) copy[key] = *value;
}

Copy StateAt(const Writes& writes, uint64_t revision) {
  Copy state;
  for (auto at = writes.begin(); at != writes.upper_bound(revision); ++at) {
    Apply(at->second->key, at->second->value, state);
  }
  return state;
}

struct Subscriber {
  absl::Status Take(const Notification& told, const Writes& writes) {
    if (told.kind == Notification::Kind::kGap) return absl::OkStatus();
    if (told.kind == Notification::Kind::kSynced) {
      revision = told.revision;
      if (copy == StateAt(writes, revision)) return absl::OkStatus();
      return DataLoss("a false snapshot: ", Json(told));
    }
    Apply(told.key, told.value, copy);
    if (told.kind == Notification::Kind::kRestated) return absl::OkStatus();
    const auto next = writes.upper_bound(std::exchange(revision, told.revision));
    if (next != writes.end() && next->first == told.revision && next->second->key == told.key &&
        next->second->value == told.value) {
      return absl::OkStatus();
    }
    return DataLoss("a subscriber got ", Json(told), " in place of ",
                    next == writes.end() ? "nothing" : Json(*next->second));
  }

  Copy copy;
  uint64_t revision = 0;
};

}  // namespace

void History::WriteJsonLines(std::ostream& out) const {
  for (const Operation& operation : operations) out << Json(operation) << '\n';
  for (const Notification& notification : notifications) out << Json(notification) << '\n';
}

absl::Status CheckLinearizable(const History& history) {
  std::map<std::string, std::map<uint64_t, const Operation*>> events_by_key;
  for (const Operation& operation : history.operations) {
    const bool is_known = operation.outcome != Operation::Outcome::kUnknown;
    if (!is_known && operation.kind == Operation::Kind::kRead) continue;
    events_by_key[operation.key][operation.called] = &operation;
    if (is_known) events_by_key[operation.key][operation.returned] = &operation;
  }
  for (const auto& [key, events] : events_by_key) GCS_RETURN_IF_ERROR(CheckKey(events));
  return absl::OkStatus();
}

absl::Status CheckSubscriptions(const History& history) {
  Writes writes;
  for (const Operation& operation : history.operations) {
    if (operation.outcome == Operation::Outcome::kUnknown) {
      return DataLoss("no outcome: ", Json(operation));
    }
    if (operation.revision != 0 && !writes.emplace(operation.revision, &operation).second) {
      return DataLoss("a revision was issued twice: ", Json(operation));
    }
  }
  std::map<std::string, Subscriber> subscribers;
  for (const Notification& told : history.notifications) {
    GCS_RETURN_IF_ERROR(subscribers[told.client].Take(told, writes));
  }
  for (const auto& [client, subscriber] : subscribers) {
    const auto missed = writes.upper_bound(subscriber.revision);
    if (missed != writes.end()) return DataLoss(client, " never heard of ", Json(*missed->second));
  }
  return absl::OkStatus();
}

}  // namespace gcs
