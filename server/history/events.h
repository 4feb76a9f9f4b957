#pragma once

#include <optional>

#include "gcs/v1/history.pb.h"
#include "server/access/identity.h"
#include "server/entities/common/id_prefix.h"
#include "storage/history/frame.h"

namespace gcs::history {

// Turns the entries that a filter wants into events of the timeline.
class EventPicker {
 public:
  // If there is an identity, only what that may read is picked. Both must outlive this.
  EventPicker(const v1::HistoryFilter& filter, const access::Identity* identity);

  std::optional<v1::HistoryEvent> Pick(const Entry& entry) const;

 private:
  // A typed id or name.
  class Subject {
   public:
    explicit Subject(const std::string& typed) : text_(typed), prefix_(typed) {}

    bool empty() const { return text_.empty(); }
    // False only if nothing in the entry can match, which is far quicker to tell.
    bool MayBeIn(const Entry& entry) const;
    bool Is(absl::string_view id) const;

   private:
    const std::string text_;
    const control::IdPrefix prefix_;
  };

  bool IsWithinBounds(const Entry& entry) const;
  bool MayRead(const v1::HistoryEvent& event) const;

  const v1::HistoryFilter& filter_;
  const access::Identity* const identity_;
  const Subject about_;
  const Subject job_;
  // Empty unless the filter names a key.
  const std::string row_key_;
  const bool wants_routine_;
};

}  // namespace gcs::history
