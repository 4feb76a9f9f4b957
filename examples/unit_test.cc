// An application's test on the in-process server: a lock passes on when its holder is cut off.

#include "gcs/recipes/lock.h"
#include "gcs/testing/test_server.h"

int main() {
  gcs::TestServer server;
  const auto first = server.Connect();
  const auto second = server.Connect();
  const gcs::LockOptions options{.name_space = "app", .name = "lock", .ttl = absl::Minutes(1)};
  gcs::FencedLock holder(first->Kv(), options);
  gcs::FencedLock waiter(second->Kv(), options);
  holder.AsyncAcquire(nullptr);
  server.Advance();
  waiter.AsyncAcquire(nullptr);
  server.Advance(absl::Minutes(5));
  if (!holder.IsHeld() || waiter.IsHeld()) return 1;

  server.CutOff(*first);
  server.Advance(absl::Minutes(2));
  return !holder.IsHeld() && waiter.IsHeld() ? 0 : 1;
}
