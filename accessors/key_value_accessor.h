#pragma once

#include <string>
#include <vector>

#include "gcs/v1/kv.pb.h"
#include "key_transaction.h"
#include "subscription.h"
#include "term.h"

namespace gcs {

struct PutResult {
  // Rises with every write, so it serves as a fencing token.
  Revision revision = 0;
  // Whether the key is new.
  bool created = false;
};

// The keys from `start` on and before `end` that have the prefix. An empty field sets no bound.
struct KeyRange {
  std::string start{};
  std::string end{};
  std::string prefix{};
  // From the last key to the first.
  bool reverse = false;
  bool keys_only = false;
};

// One time to live for any number of keys, which name it in PutOptions::session_id.
struct KeySession {
  std::string id;
  Term term;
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
  // As any put, the first makes the key permanent: it drops its time to live, which would turn a
  // lock into one that never expires. To keep that, give the second {.keep_lifetime = true}.
  void AsyncCompareAndSwap(std::string name_space, std::string key, std::string expected,
                           std::string value, Callback<PutResult> done) {
    AsyncCompareAndSwap(std::move(name_space), std::move(key), std::move(expected),
                        std::move(value), {}, std::move(done));
  }
  void AsyncCompareAndSwap(std::string name_space, std::string key, std::string expected,
                           std::string value, PutOptions options, Callback<PutResult> done) {
    options.condition = IfValue(std::move(expected));
    AsyncPut(std::move(name_space), std::move(key), std::move(value), std::move(options),
             std::move(done));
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
  virtual void AsyncListRange(std::string /*name_space*/, KeyRange /*range*/, PageOptions /*page*/,
                              Callback<Page<v1::KeyValue>> done) {
    NotImplemented("AsyncListRange", done);
  }
  // Those that have keys.
  virtual void AsyncListNamespaces(PageOptions /*page*/, Callback<Page<v1::NamespaceUsage>> done) {
    NotImplemented("AsyncListNamespaces", done);
  }

  // The library renews the session while a copy of its term exists.
  virtual void AsyncOpenSession(std::string /*name_space*/, absl::Duration /*ttl*/,
                                Callback<KeySession> done) {
    NotImplemented("AsyncOpenSession", done);
  }
  // Deletes its keys at one instant. No error if it has ended already.
  virtual void AsyncCloseSession(std::string /*session_id*/, StatusCallback done) {
    NotImplemented("AsyncCloseSession", done);
  }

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
