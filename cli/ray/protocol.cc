#include "cli/ray/protocol.h"

#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/check.h"

namespace gcs::cli {
namespace {

namespace pb = google::protobuf;

constexpr unsigned char kOurDescriptors[] = {
#include "proto/ray_descriptors.inc"
};

constexpr char kStoredFields[] =
#include "proto/ray_stored_fields.inc"
    ;

// A field, an enum's value or a method.
struct Member {
  std::string Describe() const { return number.empty() ? type : type + " = " + number; }

  std::string scope;
  std::string number;  // A method has none.
  std::string type;    // For an enum's value, its name.
};

// By full name, without Ray's package.
using Members = std::map<std::string, Member>;

std::string Short(absl::string_view name) {
  return absl::StrReplaceAll(absl::StripPrefix(name, "."),
                             {{"ray.rpc.from_2_57.", ""}, {"ray.rpc.", ""}});
}

std::string TypeOf(const pb::FieldDescriptorProto& field, const pb::DescriptorProto& message) {
  for (const pb::DescriptorProto& entry : message.nested_type()) {
    if (entry.options().map_entry() && entry.field_size() == 2 &&
        absl::EndsWith(field.type_name(), "." + entry.name())) {
      return absl::StrCat("map<", TypeOf(entry.field(0), entry), ", ",
                          TypeOf(entry.field(1), entry), ">");
    }
  }
  const std::string scalar =
      absl::AsciiStrToLower(pb::FieldDescriptorProto::Type_Name(field.type()));
  return absl::StrCat(
      field.label() == pb::FieldDescriptorProto::LABEL_REPEATED ? "repeated " : "",
      field.has_type_name() ? Short(field.type_name()) : scalar.substr(sizeof("type")));
}

void Add(const std::string& scope, const std::string& name, const std::string& number,
         const std::string& type, Members& members) {
  members[Short(absl::StrCat(scope, ".", name))] = {Short(scope), number, type};
}

// `container` is a file or a message. Deprecated messages are left out if `is_ours`.
template <typename Container>
void AddTypes(const std::string& scope, const Container& container,
              const pb::RepeatedPtrField<pb::DescriptorProto>& messages, bool is_ours,
              Members& members) {
  for (const pb::EnumDescriptorProto& type : container.enum_type()) {
    for (const pb::EnumValueDescriptorProto& value : type.value()) {
      Add(scope + "." + type.name(), value.name(), absl::StrCat(value.number()), value.name(),
          members);
    }
  }
  for (const pb::DescriptorProto& message : messages) {
    if (message.options().map_entry() || (is_ours && message.options().deprecated())) continue;
    const std::string name = scope + "." + message.name();
    for (const pb::FieldDescriptorProto& field : message.field()) {
      Add(name, field.name(), absl::StrCat(field.number()), TypeOf(field, message), members);
    }
    AddTypes(name, message, message.nested_type(), is_ours, members);
  }
}

Members MembersOf(const pb::FileDescriptorSet& files, bool is_ours) {
  Members members;
  for (const pb::FileDescriptorProto& file : files.file()) {
    const bool is_for_older = is_ours && absl::StrContains(file.package(), "_to_");
    if (!absl::StartsWith(file.package(), "ray.") || is_for_older) continue;
    AddTypes(file.package(), file, file.message_type(), is_ours, members);
    for (const pb::ServiceDescriptorProto& service : file.service()) {
      for (const pb::MethodDescriptorProto& method : service.method()) {
        if (is_ours && (service.options().deprecated() || method.options().deprecated())) continue;
        Add(file.package() + "." + service.name(), method.name(), "",
            absl::StrCat("(", method.client_streaming() ? "stream " : "",
                         Short(method.input_type()), ") returns (",
                         method.server_streaming() ? "stream " : "", Short(method.output_type()),
                         ")"),
            members);
      }
    }
  }
  return members;
}

// The type of each, by its scope and number.
std::map<std::pair<std::string, std::string>, std::string> StoredFields() {
  std::map<std::pair<std::string, std::string>, std::string> types;
  for (const absl::string_view line : absl::StrSplit(kStoredFields, '\n', absl::SkipEmpty())) {
    if (absl::StartsWith(line, "#")) continue;
    const std::vector<std::string> words = absl::StrSplit(line, absl::MaxSplits(' ', 2));
    types[{words.at(0), words.at(1)}] = words.at(2);
  }
  return types;
}

bool IsServedByGcs(absl::string_view service) {
  return absl::EndsWith(service, "GcsService") || absl::EndsWith(service, "PubSubService") ||
         service == "autoscaler.AutoscalerStateService" || absl::StartsWith(service, "syncer.");
}

}  // namespace

ProtocolChanges CompareRayProtocol(const pb::FileDescriptorSet& release) {
  pb::FileDescriptorSet our_files;
  GCS_CHECK(our_files.ParseFromArray(kOurDescriptors, sizeof(kOurDescriptors)));
  const Members ours = MembersOf(our_files, /*is_ours=*/true);
  const Members theirs = MembersOf(release, /*is_ours=*/false);
  const auto stored = StoredFields();

  ProtocolChanges changes;
  for (auto [name, expected] : ours) {
    // The list has Ray's type where we declare another, to read several releases with one field.
    if (const auto listed = stored.find({expected.scope, expected.number});
        listed != stored.end()) {
      expected.type = listed->second;
    }
    const auto found = theirs.find(name);
    if (found == theirs.end()) {
      changes.breaking.push_back(name + " is gone");
    } else if (found->second.Describe() != expected.Describe()) {
      changes.breaking.push_back(
          absl::StrCat(name, " was ", expected.Describe(), ", and is ", found->second.Describe()));
    }
  }
  for (const auto& [name, member] : theirs) {
    if (ours.contains(name)) continue;
    if (member.number.empty() && IsServedByGcs(member.scope)) changes.new_methods.push_back(name);
    const auto listed = stored.find({member.scope, member.number});
    if (listed != stored.end() && listed->second != member.type) {
      changes.breaking.push_back(absl::StrCat(name, " is stored as ", listed->second, " = ",
                                              member.number, ", and is ", member.Describe()));
    }
  }
  return changes;
}

}  // namespace gcs::cli
