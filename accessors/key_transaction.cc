#include "accessors/key_transaction.h"

namespace gcs {
namespace {

v1::KeyCondition Exists(bool exists) {
  v1::KeyCondition condition;
  condition.set_exists(exists);
  return condition;
}

}  // namespace

v1::KeyCondition IfAbsent() { return Exists(false); }
v1::KeyCondition IfExists() { return Exists(true); }

v1::KeyCondition IfRevision(Revision revision) {
  v1::KeyCondition condition;
  condition.set_revision(revision);
  return condition;
}

v1::KeyCondition IfCreatedAt(Revision revision) {
  v1::KeyCondition condition;
  condition.set_create_revision(revision);
  return condition;
}

v1::KeyCondition IfValue(std::string value) {
  v1::KeyCondition condition;
  condition.set_value(std::move(value));
  return condition;
}

v1::PutKeyRequest MakePut(std::string name_space, std::string key, std::string value,
                          PutOptions options) {
  v1::PutKeyRequest request;
  request.set_namespace_(std::move(name_space));
  request.set_key(std::move(key));
  request.set_value(std::move(value));
  if (options.ttl != absl::ZeroDuration()) {
    // A fraction of a millisecond must be refused as too short, not taken for "no limit".
    const int64_t ttl_ms = absl::ToInt64Milliseconds(options.ttl);
    request.mutable_lifetime()->set_ttl_ms(ttl_ms == 0 ? 1 : ttl_ms);
  }
  if (!options.node_id.empty()) request.mutable_lifetime()->set_node_id(std::move(options.node_id));
  if (!options.job_id.empty()) request.mutable_lifetime()->set_job_id(std::move(options.job_id));
  if (!options.session_id.empty())
    request.mutable_lifetime()->set_session_id(std::move(options.session_id));
  request.set_keep_lifetime(options.keep_lifetime);
  if (options.condition.test_case() != v1::KeyCondition::TEST_NOT_SET) {
    *request.mutable_condition() = std::move(options.condition);
  }
  return request;
}

v1::DeleteKeyRequest MakeDelete(std::string name_space, std::string key,
                                v1::KeyCondition condition) {
  v1::DeleteKeyRequest request;
  request.set_namespace_(std::move(name_space));
  request.set_key(std::move(key));
  *request.mutable_condition() = std::move(condition);
  return request;
}

KeyTransaction& KeyTransaction::If(std::string name_space, std::string key,
                                   v1::KeyCondition condition) {
  v1::TransactRequest::Check& check = *request_.add_checks();
  check.set_namespace_(std::move(name_space));
  check.set_key(std::move(key));
  *check.mutable_condition() = std::move(condition);
  return *this;
}

KeyTransaction& KeyTransaction::Put(std::string name_space, std::string key, std::string value,
                                    PutOptions options) {
  *request_.add_operations()->mutable_put() =
      MakePut(std::move(name_space), std::move(key), std::move(value), std::move(options));
  return *this;
}

KeyTransaction& KeyTransaction::Delete(std::string name_space, std::string key) {
  *request_.add_operations()->mutable_erase() =
      MakeDelete(std::move(name_space), std::move(key), {});
  return *this;
}

}  // namespace gcs
