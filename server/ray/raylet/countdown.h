#pragma once

#include <memory>

#include "base/executor.h"

namespace gcs::ray {

// Runs `then` once the countdown is destroyed and each of its ticks has been called.
class Countdown {
 public:
  explicit Countdown(Work then) : state_(std::make_shared<State>(std::move(then))) {}
  Countdown(const Countdown&) = delete;
  Countdown& operator=(const Countdown&) = delete;
  ~Countdown() { state_->Tick(); }

  // The tick takes any arguments. Call it once.
  auto Add() const {
    ++state_->left;
    return [state = state_](const auto&... /*ignored*/) { state->Tick(); };
  }

 private:
  struct State {
    void Tick() {
      if (--left == 0) then();
    }

    Work then;
    size_t left = 1;
  };

  const std::shared_ptr<State> state_;
};

}  // namespace gcs::ray
