#include "proto/methods.h"

#include "absl/strings/str_cat.h"
#include "base/check.h"

namespace gcs {

const google::protobuf::MethodDescriptor& MethodTaking(
    const google::protobuf::Descriptor& request) {
  const google::protobuf::FileDescriptor& file = *request.file();
  for (int s = 0; s < file.service_count(); ++s) {
    const google::protobuf::ServiceDescriptor& service = *file.service(s);
    for (int m = 0; m < service.method_count(); ++m) {
      if (service.method(m)->input_type() == &request) return *service.method(m);
    }
  }
  CheckFailed("some method takes this message", __FILE__, __LINE__);
}

std::string PathOf(const google::protobuf::MethodDescriptor& method) {
  return absl::StrCat("/", method.service()->full_name(), "/", method.name());
}

v1::MethodKind KindOf(const google::protobuf::MethodDescriptor& method) {
  return method.options().GetExtension(v1::kind);
}

}  // namespace gcs
