#pragma once

#include <ucontext.h>

#include <memory>

#include "base/async/event_loop.h"
#include "base/async/strand.h"

namespace gcs::simulation {

// Blocking code on a stack of its own, which runs only when its process's loop lets it.
class Fiber final : public Strand {
 public:
  // The one that is running.
  static Fiber& Current() { return *current_; }

  explicit Fiber(EventLoop& loop) : loop_(loop), timer_(loop, [this] { Resume(); }) {}
  // Runs the body to its end, and nothing blocks it any more.
  ~Fiber() override;

  void Start(Work body) override;
  void Pause(absl::Duration duration) override;
  void Wake() override;
  absl::Duration Now() const override { return loop_.Monotonic(); }

  // For the body. Unlike Pause, it does not end early.
  void Block(absl::Duration duration);
  bool is_ending() const { return is_ending_; }

 private:
  static void Enter();
  void Resume();

  static inline Fiber* current_ = nullptr;

  EventLoop& loop_;
  Timer timer_;
  Work body_;
  std::unique_ptr<char[]> stack_;
  ucontext_t own_{};
  ucontext_t calls_{};
  bool is_paused_ = false;
  bool was_woken_ = false;
  bool is_ending_ = false;
};

}  // namespace gcs::simulation
