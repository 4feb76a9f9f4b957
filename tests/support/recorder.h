#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "accessors/subscription.h"
#include "base/mutex.h"

namespace gcs {

// Follows a subscription, as a log and as a copy of the records. Any thread may read it.
template <typename Record>
class Recorder {
 public:
  ChangeCallback<Record> callback() {
    return [this](const Change<Record>& change) {
      const Lock lock(mutex_);
      changes_.push_back(change);
      if (change.type == ChangeType::kPut) view_[IdOf(change.record)] = change.record;
      if (change.type == ChangeType::kDelete) view_.erase(IdOf(change.record));
    };
  }

  // The changes since the last call, as in "put a", "delete a", "gap" and "synced".
  std::vector<std::string> Take() {
    const Lock lock(mutex_);
    std::vector<std::string> lines;
    for (; taken_ < changes_.size(); ++taken_) {
      const Change<Record>& change = changes_[taken_];
      constexpr const char* kNames[] = {"put ", "delete ", "gap", "synced"};
      lines.push_back(kNames[static_cast<int>(change.type)] + IdOf(change.record));
    }
    return lines;
  }

  std::vector<Change<Record>> changes() {
    const Lock lock(mutex_);
    return changes_;
  }

  std::map<std::string, Record> view() {
    const Lock lock(mutex_);
    return view_;
  }

  static std::string IdOf(const Record& record) {
    return record.GetReflection()->GetString(record, Record::descriptor()->FindFieldByNumber(1));
  }

 private:
  Mutex mutex_;
  std::vector<Change<Record>> changes_;
  size_t taken_ = 0;
  std::map<std::string, Record> view_;
};

template <typename Record>
std::vector<std::string> Ids(const std::vector<Record>& records) {
  std::vector<std::string> ids;
  ids.reserve(records.size());
  for (const Record& record : records) ids.push_back(Recorder<Record>::IdOf(record));
  return ids;
}

}  // namespace gcs
