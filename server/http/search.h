#pragma once

#include <google/protobuf/message.h>

#include <string>

#include "server/entities/common/id_prefix.h"

namespace gcs::http {

// Finds in a record what a person has seen on the status page: the start of any id, or any text,
// state, reason or name of a resource. Case does not matter, and an underscore is a space.
class Search {
 public:
  explicit Search(absl::string_view typed);

  bool empty() const { return words_.empty(); }
  bool Finds(const google::protobuf::Message& record) const;
  bool Finds(absl::string_view text) const;

 private:
  bool FindsIn(const google::protobuf::Message& record,
               const google::protobuf::FieldDescriptor& field, int index) const;

  const std::string words_;
  const control::IdPrefix prefix_;
};

}  // namespace gcs::http
