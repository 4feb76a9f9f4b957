#pragma once

#include <google/protobuf/descriptor.pb.h>

#include <string>
#include <vector>

namespace gcs::cli {

struct ProtocolChanges {
  // What gcsd uses or stores, and the release lacks or declares otherwise. One line each.
  std::vector<std::string> breaking;
  // Methods of the release's server that gcsd would answer with UNIMPLEMENTED.
  std::vector<std::string> new_methods;
};

// Compares the descriptors of a release of Ray with what gcsd expects of the newest that it knows:
// the declarations in proto/ray, and the fields in proto/ray/stored_fields.txt.
ProtocolChanges CompareRayProtocol(const google::protobuf::FileDescriptorSet& release);

}  // namespace gcs::cli
