#include "proto/json.h"

#include "base/bytes.h"
#include "proto/enums.h"

namespace gcs {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// An index of -1 stands for a field that is not repeated.
Json ValueToJson(const Message& message, const FieldDescriptor* field, int index) {
  const google::protobuf::Reflection& fields = *message.GetReflection();
#define GCS_FIELD(Type) \
  (index < 0 ? fields.Get##Type(message, field) : fields.GetRepeated##Type(message, field, index))
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return GCS_FIELD(Int32);
    case FieldDescriptor::CPPTYPE_INT64:
      return GCS_FIELD(Int64);
    case FieldDescriptor::CPPTYPE_UINT32:
      return GCS_FIELD(UInt32);
    case FieldDescriptor::CPPTYPE_UINT64:
      return GCS_FIELD(UInt64);
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return GCS_FIELD(Double);
    case FieldDescriptor::CPPTYPE_FLOAT:
      return GCS_FIELD(Float);
    case FieldDescriptor::CPPTYPE_BOOL:
      return GCS_FIELD(Bool);
    case FieldDescriptor::CPPTYPE_ENUM:
      return ShortName(field->enum_type(), GCS_FIELD(EnumValue));
    case FieldDescriptor::CPPTYPE_STRING:
      return field->type() == FieldDescriptor::TYPE_BYTES ? Printable(GCS_FIELD(String))
                                                          : GCS_FIELD(String);
    case FieldDescriptor::CPPTYPE_MESSAGE:
      if (index < 0 && !fields.HasField(message, field)) return nullptr;
      return ToJson(GCS_FIELD(Message));
  }
#undef GCS_FIELD
  return nullptr;
}

Json FieldToJson(const Message& message, const FieldDescriptor* field) {
  if (!field->is_repeated()) return ValueToJson(message, field, -1);
  Json items = Json::array();
  for (int i = 0; i < message.GetReflection()->FieldSize(message, field); ++i) {
    items.push_back(ValueToJson(message, field, i));
  }
  if (!field->is_map()) return items;
  std::map<std::string, Json> sorted;
  for (const Json& entry : items) sorted[entry["key"]] = entry["value"];
  return sorted;
}

}  // namespace

Json ToJson(const Message& message) {
  Json object = Json::object();
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    object[type.field(i)->name()] = FieldToJson(message, type.field(i));
  }
  return object;
}

}  // namespace gcs
