#pragma once

#include <coroutine>
#include <exception>
#include <future>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "await.h"

namespace gcs {

// The result of a call that is under way, or of a coroutine. It is taken once, in one of three
// ways:
//
//   Future<v1::Task> task = Async<v1::Task>([&](auto done) { tasks.AsyncGet(id, done); });
//   co_await std::move(task);      // goes on where the client's callbacks run
//   std::move(task).Get();         // blocks, as Await does
//   std::move(task).ToStdFuture();
//
// The result is an absl::StatusOr<T>, or without T an absl::Status. A coroutine that returns a
// Future starts at once, and runs to its end even if the Future is dropped.
template <typename T = void>
class [[nodiscard]] Future {
 public:
  using Result = std::conditional_t<std::is_void_v<T>, absl::Status, absl::StatusOr<T>>;
  using Done = std::function<void(Result)>;

  // Calls `start` with the callback that completes it.
  template <typename Start>
  static Future Of(Start&& start) {
    Future future;
    start(Done([slot = future.slot_](Result result) { slot->Complete(std::move(result)); }));
    return future;
  }

  Future(Future&&) noexcept = default;
  Future& operator=(Future&&) noexcept = default;

  bool IsReady() const {
    const Lock lock(slot_->mutex);
    return slot_->result.has_value();
  }

  // Runs `done` with the result: at once if that is there.
  void Then(const Done& done) && {
    if (!slot_->Defer(done)) done(slot_->Take());
  }

  Result Get() && {
    return IsReady() ? slot_->Take() : Await<T>([&](auto done) { std::move(*this).Then(done); });
  }

  std::future<Result> ToStdFuture() && {
    const auto promise = std::make_shared<std::promise<Result>>();
    std::future<Result> future = promise->get_future();
    std::move(*this).Then([promise](Result result) { promise->set_value(std::move(result)); });
    return future;
  }

  // The rest is for the compiler.
  bool await_ready() const { return IsReady(); }
  bool await_suspend(std::coroutine_handle<> waiter) {
    // Another thread may resume the coroutine, and so destroy this, before Defer has returned.
    const std::shared_ptr<Slot> slot = slot_;
    return slot->Defer([slot = slot.get(), waiter](Result result) {
      slot->Put(std::move(result));
      waiter.resume();
    });
  }
  Result await_resume() { return slot_->Take(); }

  struct promise_type;

 private:
  struct Slot {
    void Complete(Result value) {
      Done waiter;
      {
        const Lock lock(mutex);
        if (!next) return static_cast<void>(result = std::move(value));
        waiter = std::exchange(next, nullptr);
      }
      waiter(std::move(value));
    }
    // Returns false, and keeps nothing, if the result is there.
    bool Defer(const Done& done) {
      const Lock lock(mutex);
      if (!result) next = done;
      return !result;
    }
    void Put(Result value) {
      const Lock lock(mutex);
      result = std::move(value);
    }
    Result Take() {
      const Lock lock(mutex);
      return *std::move(result);
    }

    Mutex mutex;
    std::optional<Result> result;
    Done next;
  };

  Future() = default;
  explicit Future(std::shared_ptr<Slot> slot) : slot_(std::move(slot)) {}

  std::shared_ptr<Slot> slot_ = std::make_shared<Slot>();
};

template <typename T>
struct Future<T>::promise_type {
  // The result is passed on once the coroutine's variables are gone.
  struct End : std::suspend_always {
    void await_suspend(std::coroutine_handle<promise_type> ended) noexcept {
      const std::shared_ptr<Slot> slot = std::move(ended.promise().slot);
      Result result = *std::move(ended.promise().result);
      ended.destroy();
      slot->Complete(std::move(result));
    }
  };

  Future get_return_object() { return Future(slot); }
  std::suspend_never initial_suspend() { return {}; }
  End final_suspend() noexcept { return {}; }
  void return_value(Result value) { result = std::move(value); }
  void unhandled_exception() { std::terminate(); }

  std::shared_ptr<Slot> slot = std::make_shared<Slot>();
  std::optional<Result> result{};
};

// Makes any call, and returns its Future. Leave out T for a call that yields only a status.
template <typename T = void, typename Start>
Future<T> Async(Start&& start) {
  return Future<T>::Of(std::forward<Start>(start));
}

}  // namespace gcs
