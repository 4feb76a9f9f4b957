#pragma once

#include "server/engine/rule.h"
#include "server/engine/usage.h"

namespace gcs::control {

void AddKeyListingRules(Rules& rules, const Usage& usage);

// Has `keys` filled with those that have the prefix, however many. Without a namespace, with all.
absl::Status ListAllKeys(Context& context, std::optional<absl::string_view> name_space,
                         absl::string_view prefix,
                         google::protobuf::RepeatedPtrField<std::string>& keys);

}  // namespace gcs::control
