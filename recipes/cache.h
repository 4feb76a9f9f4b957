#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "../accessors/subscription.h"
#include "../base/mutex.h"

namespace gcs {

// A local copy of the records of any subscription, kept up to date for as long as it exists. Any
// thread may read it, and no read goes to the server. During a gap it keeps the records as they
// were before that. The changes of one transaction show one after another.
//
//   Cache<v1::KeyValue> config([&](auto options, auto on_change) {
//     return kv.AsyncSubscribePrefix("app", "config/", options, on_change, done);
//   });
template <typename Record>
class Cache {
 public:
  // By the records' ids, or for keys by those.
  using Records = std::map<std::string, Record>;

  // The copy is complete when the subscription's `done` runs. `on_change` may be null, and runs
  // after the copy has taken a change. For a gap it gets kGap, and then kSynced when all is
  // restated.
  template <typename Subscribe>
  explicit Cache(Subscribe subscribe, ChangeCallback<Record> on_change = nullptr)
      : subscription_(subscribe(
            SubscribeOptions{.mark_first_sync = true},
            ChangeCallback<Record>(
                [copy = copy_, on_change = std::move(on_change)](const Change<Record>& change) {
                  if (copy->Apply(change) && on_change) on_change(change);
                }))) {}

  std::optional<Record> Get(const std::string& id) const {
    const Lock lock(copy_->mutex);
    const auto found = copy_->records.find(id);
    return found == copy_->records.end() ? std::nullopt : std::optional(found->second);
  }

  Records All() const {
    const Lock lock(copy_->mutex);
    return copy_->records;
  }

  // False until the first snapshot is complete, and during a gap.
  bool IsSynced() const {
    const Lock lock(copy_->mutex);
    return !copy_->restated;
  }

 private:
  struct Copy {
    // Returns false for a part of a snapshot.
    bool Apply(const Change<Record>& change) {
      const Lock lock(mutex);
      if (change.type == ChangeType::kGap) {
        restated.emplace();
      } else if (change.type == ChangeType::kSynced) {
        if (restated) records = *std::exchange(restated, std::nullopt);
      } else {
        const std::string id = Record::GetReflection()->GetString(
            change.record, Record::descriptor()->FindFieldByNumber(1));
        Records& target = restated ? *restated : records;
        change.type == ChangeType::kPut ? void(target[id] = change.record) : void(target.erase(id));
        return !restated;
      }
      return true;
    }

    Mutex mutex;
    Records records;
    std::optional<Records> restated{std::in_place};
  };

  const std::shared_ptr<Copy> copy_ = std::make_shared<Copy>();
  const Subscription subscription_;
};

}  // namespace gcs
