#pragma once

#include <memory>
#include <optional>

#include "server/access/kinds.h"
#include "server/engine/rule.h"
#include "server/engine/tables.h"

namespace gcs::access {

// Holds one call of gcs.v1 to its identity's rights. It goes by the names of the messages' fields,
// so no rule knows of identities. A call needs:
//   - the right for its own kind of record, in the namespace of each record that it is about;
//   - the right to read each record of another kind that it names.
// It belongs to the loop.
class Guard {
 public:
  using Message = google::protobuf::Message;

  Guard(const Identity& identity, const control::Rule& rule, const control::Tables& tables);

  // Before the rule runs. PERMISSION_DENIED names what is missing.
  absl::Status CheckRequest(const Message& request, const v1::Fence* fence) const;
  // After it has. RESOURCE_EXHAUSTED if the identity's quota has no room.
  absl::Status CheckChanges(const control::Context& context) const;
  // These leave out the records that it may not read.
  void FilterReply(const Message& request, Message& reply) const;
  // The identity must outlive the feed.
  std::unique_ptr<state::Feed> FilterFeed(const Message& request,
                                          std::unique_ptr<state::Feed> feed) const;

 private:
  class FilteredFeed;

  absl::Status Require(Use use, Kind kind, absl::string_view name_space) const;
  absl::Status CheckMessage(const Message& message, Use use) const;
  absl::Status CheckId(const KindSpec& named, absl::string_view id, Use use) const;
  std::optional<std::string> NamespaceOf(const KindSpec& kind, absl::string_view id) const;
  // That of the record which the message is, or is about. Nothing if it names none that exists.
  std::optional<std::string> HomeOf(const Message& message, bool is_stored) const;
  bool MaySee(const Message& record) const;
  bool NeedsNoFilter(const Message& request) const;
  void DropHidden(Message& message) const;
  int64_t BytesUsed() const;

  const Identity& identity_;
  const control::Rule& rule_;
  const control::Tables& tables_;
  const KindSpec& kind_;
};

// Whether the method needs no right to write.
bool OnlyLooks(const control::Rule& rule);

}  // namespace gcs::access
