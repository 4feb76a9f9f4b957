#pragma once

#include <google/protobuf/message.h>

#include <nlohmann/json.hpp>

namespace gcs {

using Json = nlohmann::ordered_json;

// Every field under its name in the .proto file, with numbers as numbers, enum values without their
// prefix, and bytes as Printable gives them. A message that is not set is null.
Json ToJson(const google::protobuf::Message& message);

}  // namespace gcs
