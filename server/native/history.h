#pragma once

#include <memory>
#include <optional>

#include "server/access/identities.h"
#include "server/engine/rule.h"

namespace gcs::rpc {

// What answers the calls that are about the past. The interface keeps the blob stores out of the
// core.
class History {
 public:
  struct Question {
    // That of a read, of GetStatus, or of a method of HistoryService.
    std::shared_ptr<const google::protobuf::Message> request;
    v1::Instant at{};
    // If set, its rights apply.
    std::shared_ptr<const access::Credential> credential{};
  };

  virtual ~History() = default;

  // Call it on the loop. `answer` runs there, after this has returned.
  virtual void Ask(Question question, control::Leftovers::Answer answer) = 0;
};

// Declares HistoryService. Its rules run only on a server that has no History, and say so.
void AddHistoryRules(control::Rules& rules);
bool IsOfHistoryService(const control::Rule& rule);
absl::Status NoHistory();

}  // namespace gcs::rpc
