#pragma once

#include "gcs/v1/kv.pb.h"
#include "server/engine/deadlines.h"
#include "server/engine/rule.h"

namespace gcs::control {

void AddKeyRules(Rules& rules);

void TrackKeyDeadlines(state::Database& durable, Deadlines& deadlines);
// These three are the rules of gcs.v1.
absl::Status PutKey(Context& context, const v1::PutKeyRequest& request, v1::PutKeyReply& reply);
absl::Status DeleteKey(Context& context, const v1::DeleteKeyRequest& request,
                       v1::DeleteKeyReply& reply);
absl::Status DeleteKeys(Context& context, const v1::DeletePrefixRequest& request,
                        v1::DeletePrefixReply& reply);

// The key's row, which is empty if it is absent.
absl::StatusOr<state::Row> FindKey(Context& context, absl::string_view name_space,
                                   absl::string_view key);

// Has the value in `target` by the time that the context's deferred work is done.
absl::Status ReadValue(Context& context, const state::Row& row, std::string& target);

// FAILED_PRECONDITION unless the fence holds.
absl::Status CheckFence(Context& context, const v1::Fence& fence);

// Takes the key of the row, which starts with the namespace.
void EraseKey(Context& context, absl::string_view row_key);

}  // namespace gcs::control
