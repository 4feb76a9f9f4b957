#pragma once

#include <google/protobuf/message.h>

#include <cstdint>
#include <string>
#include <vector>

#include "base/command_line.h"

namespace gcs::cli {

// Which records of a listing are wanted: --where and --limit.
class Selection {
 public:
  Command AddOptions(Command command, const google::protobuf::Descriptor& type);

  bool Matches(const google::protobuf::Message& record) const;
  uint64_t limit() const { return limit_; }

 private:
  struct Condition {
    std::vector<std::string> path;
    std::string value;
    bool is_negated = false;
  };

  absl::Status AddCondition(const std::string& text, const google::protobuf::Descriptor& type);

  std::vector<Condition> conditions_;
  uint64_t limit_ = UINT64_MAX;
};

}  // namespace gcs::cli
