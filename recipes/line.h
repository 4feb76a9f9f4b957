#pragma once

#include <map>
#include <string>

#include "absl/strings/match.h"
#include "accessors/key_value_accessor.h"

namespace gcs::recipes {

// The keys NAME/MEMBER of a lock or a barrier, as their subscription shows them.
class Line {
 public:
  explicit Line(const std::string& name) : prefix_(name + "/") {}

  const std::string& prefix() const { return prefix_; }

  // The subscription needs `mark_first_sync`. Returns whether the keys are now as they were at some
  // instant, which they are not within a snapshot.
  bool Apply(const Change<v1::KeyValue>& change) {
    const std::string& key = change.record.key();
    if (change.type == ChangeType::kGap || change.type == ChangeType::kSynced) {
      is_synced_ = change.type == ChangeType::kSynced;
    } else if (change.type == ChangeType::kDelete) {
      keys_.erase(key);
    } else if (!absl::StrContains(key.substr(prefix_.size()), '/')) {  // Or it is of a longer name.
      keys_[key] = change.record;
    }
    return is_synced_;
  }

  const std::map<std::string, v1::KeyValue>& keys() const { return keys_; }

  // Null if there are no keys.
  const v1::KeyValue* Oldest() const {
    const v1::KeyValue* oldest = nullptr;
    for (const auto& [key, entry] : keys_) {
      if (oldest == nullptr || entry.create_revision() < oldest->create_revision()) oldest = &entry;
    }
    return oldest;
  }

 private:
  std::string prefix_;
  std::map<std::string, v1::KeyValue> keys_;
  bool is_synced_ = false;
};

}  // namespace gcs::recipes
