#pragma once

#include <string>

#include "absl/time/time.h"
#include "callbacks.h"
#include "gcs/v1/kv.pb.h"

namespace gcs {

v1::KeyCondition IfAbsent();
v1::KeyCondition IfExists();
// Revision zero stands for a key that does not exist.
v1::KeyCondition IfRevision(Revision revision);
v1::KeyCondition IfCreatedAt(Revision revision);
v1::KeyCondition IfValue(std::string value);

// The key is deleted as soon as its time to live, its node, its job or its session ends. With none,
// it stays. Each put replaces all four, so one that names none makes the key permanent.
struct PutOptions {
  absl::Duration ttl = absl::ZeroDuration();
  std::string node_id{};
  std::string job_id{};
  v1::KeyCondition condition{};
  std::string session_id{};
  // A key that exists keeps its four instead, and its time to live starts again.
  bool keep_lifetime = false;
};

v1::PutKeyRequest MakePut(std::string name_space, std::string key, std::string value,
                          PutOptions options);
v1::DeleteKeyRequest MakeDelete(std::string name_space, std::string key,
                                v1::KeyCondition condition);

// Writes that all happen, at one revision, if every condition holds, and otherwise none. It takes
// up to 128 conditions, and 128 writes to different keys.
//
//   KeyTransaction().If("jobs", "leader", IfRevision(token)).Put("jobs", "plan", plan)
class KeyTransaction {
 public:
  KeyTransaction& If(std::string name_space, std::string key, v1::KeyCondition condition);
  KeyTransaction& Put(std::string name_space, std::string key, std::string value,
                      PutOptions options = {});
  KeyTransaction& Delete(std::string name_space, std::string key);

  const v1::TransactRequest& request() const { return request_; }

 private:
  v1::TransactRequest request_;
};

}  // namespace gcs
