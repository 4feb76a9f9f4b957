#pragma once

#include "server/engine/rule_runner.h"

namespace gcs::control {

// Writes large values as chunks, a commit at a time, so that other writes get through between them.
// large_values.h says how they are then published. It belongs to the loop. The values' bytes must
// outlive it, and those that are not published by its end are deleted.
class Upload {
 public:
  // `done` runs once every chunk is durable, and may destroy the upload.
  Upload(EventLoop& loop, RuleRunner& runner, std::vector<StagedValue> values, Work done);
  ~Upload();

  absl::Span<const StagedValue> values() const { return values_; }

 private:
  void Step();

  RuleRunner& runner_;
  std::vector<StagedValue> values_;
  Work done_;
  size_t current_ = 0;
  size_t offset_ = 0;
  Timer step_;
  WeakCallbackGuard guard_;
};

// Stages a value without waiting for storage, which is for a server that does not yet serve.
StagedValue StageAtOnce(RuleRunner& runner, absl::string_view value);

}  // namespace gcs::control
