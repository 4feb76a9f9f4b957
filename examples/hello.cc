#include <iostream>

#include "gcs/accessors/await.h"
#include "gcs/accessors/key_value_accessor.h"
#include "gcs/client/gcs_client.h"

int main(int argc, char** argv) {
  auto client = gcs::GcsClient::Connect({.address = argc > 1 ? argv[1] : "127.0.0.1:7379"});
  if (!client.ok()) return 1;
  gcs::KeyValueAccessor& kv = (*client)->Kv();
  kv.AsyncPut("demo", "greeting", "hello", /*done=*/nullptr);  // Calls apply in order.
  auto print = [](const auto& change) { std::cout << change.record.value() << "\n"; };
  gcs::Subscription watch;  // Prints "hello", and each later value for as long as it exists.
  auto subscribe = [&](auto done) { watch = kv.AsyncSubscribe("demo", "greeting", print, done); };
  return gcs::Await(subscribe).ok() ? 0 : 1;
}
