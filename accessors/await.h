#pragma once

#include <memory>
#include <optional>
#include <type_traits>

#include "../base/mutex.h"
#include "callbacks.h"

namespace gcs {

// Makes any call blocking. Leave out T for a call that yields only a status.
//
//   absl::StatusOr<v1::Task> task = Await<v1::Task>([&](auto done) { tasks.AsyncGet(id, done); });
//
// Inside a callback it would wait for ever, so there it fails with FAILED_PRECONDITION and makes no
// call. Do not use it on the only thread of an executor that you gave to the client, either.
template <typename T = void, typename Start>
auto Await(Start&& start) {
  using Result = std::conditional_t<std::is_void_v<T>, absl::Status, absl::StatusOr<T>>;
  if (InCallback()) {
    return Result(absl::FailedPreconditionError("Await would block the thread that has to end it"));
  }
  struct Slot {
    Mutex mutex;
    std::optional<Result> result;
  };
  const auto slot = std::make_shared<Slot>();
  start(std::function<void(Result)>([slot](Result result) {
    {
      const Lock lock(slot->mutex);
      slot->result = std::move(result);
    }
    slot->mutex.Notify();
  }));
  const Lock lock(slot->mutex);
  while (!slot->result) slot->mutex.Wait();
  return Result(*std::move(slot->result));
}

// Collects every page of a listing, blocking as Await does.
//
//   AwaitAll<v1::Task>([&](auto page, auto done) { tasks.AsyncList({}, page, done); });
template <typename T, typename PageType = Page<T>, typename List>
absl::StatusOr<std::vector<T>> AwaitAll(List&& list) {
  std::vector<T> all;
  PageOptions next;
  do {
    absl::StatusOr<PageType> page = Await<PageType>([&](auto done) { list(next, done); });
    if (!page.ok()) return page.status();
    for (T& item : page->items) all.push_back(std::move(item));
    next.token = std::move(page->next_token);
  } while (!next.token.empty());
  return all;
}

}  // namespace gcs
