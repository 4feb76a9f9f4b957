#pragma once

#include "absl/time/time.h"
#include "storage/blob/transfer.h"

namespace gcs::cli {

// One line on standard error, if that is a terminal.
class ProgressBar {
 public:
  ProgressBar();
  ~ProgressBar();

  void Show(const blob::Amount& done, const blob::Amount& total);

 private:
  const bool is_terminal_;
  const absl::Duration start_;
  absl::Duration shown_at_ = -absl::InfiniteDuration();
};

}  // namespace gcs::cli
