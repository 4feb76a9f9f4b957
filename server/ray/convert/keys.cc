#include "server/ray/convert/keys.h"

#include "server/entities/common/checks.h"
#include "server/entities/kv/keys.h"

namespace gcs::ray {

absl::Status SetKey(control::Context& context, const std::string& name_space,
                    const std::string& key, const std::string& value) {
  GCS_RETURN_IF_ERROR(control::CheckSize("the value", value.size(), kLargeBytes));
  v1::PutKeyRequest request;
  request.set_namespace_(name_space);
  request.set_key(key);
  request.set_value(value);
  v1::PutKeyReply reply;
  return control::PutKey(context, request, reply);
}

}  // namespace gcs::ray
