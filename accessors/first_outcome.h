#pragma once

#include <memory>
#include <utility>

#include "callbacks.h"

namespace gcs {

// Passes on the first result that any of its copies is given. For one client's callbacks, which
// never run at the same time.
template <typename T>
class FirstOutcome {
 public:
  explicit FirstOutcome(Callback<T> done) : done_(std::make_shared<Callback<T>>(std::move(done))) {}

  void operator()(absl::StatusOr<T> result) const {
    if (const Callback<T> done = std::exchange(*done_, nullptr)) done(std::move(result));
  }

  StatusCallback OnError() const {
    return [self = *this](const absl::Status& status) {
      if (!status.ok()) self(status);
    };
  }

 private:
  std::shared_ptr<Callback<T>> done_;
};

}  // namespace gcs
