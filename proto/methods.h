#pragma once

#include <google/protobuf/descriptor.h>

#include "gcs/v1/common.pb.h"

namespace gcs {

// The method that takes `request`. No two methods of gcs.v1 share a request type, so the type is
// all that client and server need to name one.
const google::protobuf::MethodDescriptor& MethodTaking(const google::protobuf::Descriptor& request);

template <typename Request>
const google::protobuf::MethodDescriptor& MethodTaking() {
  static const auto& method = MethodTaking(*Request::descriptor());
  return method;
}

// Such as "/gcs.v1.AdminService/GetStatus".
std::string PathOf(const google::protobuf::MethodDescriptor& method);

v1::MethodKind KindOf(const google::protobuf::MethodDescriptor& method);

// Whether calls of this kind may overtake those that wait for storage.
constexpr bool IsSoft(v1::MethodKind kind) {
  return kind == v1::METHOD_KIND_SOFT || kind == v1::METHOD_KIND_SOFT_APPEND;
}

// Whether running such a call twice differs from running it once.
constexpr bool MustRunOnce(v1::MethodKind kind) {
  return kind == v1::METHOD_KIND_WRITE || kind == v1::METHOD_KIND_SOFT_APPEND;
}

}  // namespace gcs
