#include "tests/simulation/fiber.h"

#include <utility>

namespace gcs::simulation {

Fiber::~Fiber() {
  is_ending_ = true;
  if (body_) Resume();
}

void Fiber::Start(Work body) {
  constexpr size_t kStackBytes = size_t{512} * 1024;
  body_ = std::move(body);
  stack_ = std::make_unique_for_overwrite<char[]>(kStackBytes);
  getcontext(&own_);
  own_.uc_stack = {.ss_sp = stack_.get(), .ss_size = kStackBytes};
  own_.uc_link = &calls_;
  makecontext(&own_, Enter, 0);
  timer_.FireSoon();
}

void Fiber::Enter() {
  Fiber& self = Current();
  self.body_();
  self.body_ = nullptr;
}

void Fiber::Resume() {
  Fiber* const outer = std::exchange(current_, this);
  swapcontext(&calls_, &own_);
  current_ = outer;
}

void Fiber::Block(absl::Duration duration) {
  if (is_ending_) return;
  timer_.FireWithin(duration);
  swapcontext(&own_, &calls_);
}

void Fiber::Pause(absl::Duration duration) {
  is_paused_ = true;
  if (!was_woken_) Block(duration);
  is_paused_ = was_woken_ = false;
}

void Fiber::Wake() {
  was_woken_ = true;
  if (is_paused_) timer_.FireSoon();
}

}  // namespace gcs::simulation
