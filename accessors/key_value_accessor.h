#pragma once

#include <string>
#include <vector>

#include "accessors/key_transaction.h"
#include "accessors/subscription.h"
#include "gcs/v1/kv.pb.h"

namespace gcs {

struct PutResult {
  // Rises with every write, so it serves as a fencing token.
  Revision revision = 0;
  // Whether the key is new.
  bool created = false;
};

// Binary keys and values, in namespaces. Listings and subscriptions leave out a value over 1 MiB
// and give only its `value_size`.
class KeyValueAccessor {
 public:
  virtual ~KeyValueAccessor() = default;

  virtual void AsyncGet(std::string name_space, std::string key, Callback<v1::KeyValue> done) = 0;
  // Reads up to 1,024 keys at one instant, and yields those that exist in the order asked.
  virtual void AsyncMultiGet(std::string name_space, std::vector<std::string> keys,
                             Callback<std::vector<v1::KeyValue>> done) = 0;

  // ABORTED if the condition does not hold, or ALREADY_EXISTS if that is IfAbsent.
  virtual void AsyncPut(std::string name_space, std::string key, std::string value,
                        PutOptions options, Callback<PutResult> done) = 0;
  void AsyncPut(std::string name_space, std::string key, std::string value,
                Callback<PutResult> done) {
    AsyncPut(std::move(name_space), std::move(key), std::move(value), {}, std::move(done));
  }
  void AsyncPutIfAbsent(std::string name_space, std::string key, std::string value,
                        Callback<PutResult> done) {
    AsyncPut(std::move(name_space), std::move(key), std::move(value), {.condition = IfAbsent()},
             std::move(done));
  }
  void AsyncCompareAndSwap(std::string name_space, std::string key, std::string expected,
                           std::string value, Callback<PutResult> done) {
    AsyncPut(std::move(name_space), std::move(key), std::move(value),
             {.condition = IfValue(std::move(expected))}, std::move(done));
  }
  // Starts the key's time to live again. NOT_FOUND once it has expired.
  virtual void AsyncRenew(std::string name_space, std::string key, Revision if_revision,
                          StatusCallback done) = 0;
  void AsyncRenew(std::string name_space, std::string key, StatusCallback done) {
    AsyncRenew(std::move(name_space), std::move(key), {}, std::move(done));
  }

  // Yields whether the key existed.
  virtual void AsyncDelete(std::string name_space, std::string key, v1::KeyCondition condition,
                           Callback<bool> done) = 0;
  void AsyncDelete(std::string name_space, std::string key, Callback<bool> done) {
    AsyncDelete(std::move(name_space), std::move(key), {}, std::move(done));
  }
  // Deletes any number of keys at one instant, and yields how many.
  virtual void AsyncDeletePrefix(std::string name_space, std::string prefix,
                                 Callback<uint64_t> done) = 0;

  // Yields the revision of its changes, or zero if it made none. ABORTED if a condition fails.
  virtual void AsyncTransact(KeyTransaction transaction, Callback<Revision> done) = 0;

  // In the order of the keys' bytes. The second leaves out the values.
  virtual void AsyncList(std::string name_space, std::string prefix, PageOptions page,
                         Callback<Page<v1::KeyValue>> done) = 0;
  virtual void AsyncListKeys(std::string name_space, std::string prefix, PageOptions page,
                             Callback<Page<v1::KeyValue>> done) = 0;

  virtual Subscription AsyncSubscribe(std::string name_space, std::string key,
                                      SubscribeOptions options,
                                      ChangeCallback<v1::KeyValue> on_change,
                                      StatusCallback done) = 0;
  Subscription AsyncSubscribe(std::string name_space, std::string key,
                              ChangeCallback<v1::KeyValue> on_change, StatusCallback done) {
    return AsyncSubscribe(std::move(name_space), std::move(key), {}, std::move(on_change),
                          std::move(done));
  }
  virtual Subscription AsyncSubscribePrefix(std::string name_space, std::string prefix,
                                            SubscribeOptions options,
                                            ChangeCallback<v1::KeyValue> on_change,
                                            StatusCallback done) = 0;
  Subscription AsyncSubscribePrefix(std::string name_space, std::string prefix,
                                    ChangeCallback<v1::KeyValue> on_change, StatusCallback done) {
    return AsyncSubscribePrefix(std::move(name_space), std::move(prefix), {}, std::move(on_change),
                                std::move(done));
  }
};

}  // namespace gcs
