#include <google/protobuf/descriptor.pb.h>

#include <set>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "gcs/v1/common.pb.h"
#include "tests/support/matchers.h"

namespace gcs {
namespace {

using google::protobuf::DescriptorProto;
using google::protobuf::EnumDescriptorProto;
using google::protobuf::FieldDescriptorProto;
using google::protobuf::FileDescriptorSet;

// One line for each thing that a program may rely on, in source or on the wire.
using Promises = std::set<std::string>;

void Add(const std::string& scope, const FieldDescriptorProto& field, const std::string& oneof,
         Promises& promises) {
  promises.insert(absl::StrCat(scope, ".", field.name(), " = ", field.number(), " ",
                               FieldDescriptorProto::Label_Name(field.label()), " ",
                               FieldDescriptorProto::Type_Name(field.type()), field.type_name(),
                               " ", oneof));
}

void Add(const std::string& scope, const EnumDescriptorProto& type, Promises& promises) {
  for (const auto& value : type.value()) {
    promises.insert(
        absl::StrCat(scope, ".", type.name(), ".", value.name(), " = ", value.number()));
  }
}

void Add(const std::string& scope, const DescriptorProto& type, Promises& promises) {
  const std::string name = absl::StrCat(scope, ".", type.name());
  promises.insert(name);
  for (const auto& field : type.field()) {
    Add(name, field, field.has_oneof_index() ? type.oneof_decl(field.oneof_index()).name() : "",
        promises);
  }
  for (const auto& nested : type.nested_type()) Add(name, nested, promises);
  for (const auto& nested : type.enum_type()) Add(name, nested, promises);
}

Promises PromisesIn(const std::string& path) {
  FileDescriptorSet files;
  EXPECT_TRUE(files.ParseFromString(Must(ReadFile(path))));
  Promises promises;
  for (const auto& file : files.file()) {
    const std::string scope = absl::StrCat(file.name(), ": ", file.package());
    for (const auto& type : file.message_type()) Add(scope, type, promises);
    for (const auto& type : file.enum_type()) Add(scope, type, promises);
    for (const auto& field : file.extension()) Add(scope, field, field.extendee(), promises);
    for (const auto& service : file.service()) {
      for (const auto& method : service.method()) {
        promises.insert(
            absl::StrCat(scope, ".", service.name(), ".", method.name(), "(",
                         method.client_streaming() ? "stream " : "", method.input_type(), ") ",
                         method.server_streaming() ? "stream " : "", method.output_type(), " ",
                         v1::MethodKind_Name(method.options().GetExtension(v1::kind))));
      }
    }
  }
  return promises;
}

std::vector<std::string> OnlyIn(const Promises& one, const Promises& other) {
  std::vector<std::string> rest;
  std::ranges::set_difference(one, other, std::back_inserter(rest));
  return rest;
}

class ApiTest : public testing::Test {
 protected:
  const Promises released_ = PromisesIn("tests/compat/released.binpb");
  const Promises current_ = PromisesIn("proto/descriptors.binpb");
};

TEST_F(ApiTest, NothingThatWasReleasedHasChanged) {
  EXPECT_GT(released_.size(), 500);
  EXPECT_THAT(OnlyIn(released_, current_), IsEmpty());
}

TEST_F(ApiTest, EveryAdditionIsRecorded) {
  EXPECT_THAT(OnlyIn(current_, released_), IsEmpty())
      << "If nothing else fails: cp bazel-bin/proto/descriptors.binpb tests/compat/released.binpb";
}

}  // namespace
}  // namespace gcs
