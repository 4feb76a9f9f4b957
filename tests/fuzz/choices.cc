#include "tests/fuzz/choices.h"

#include <google/protobuf/message.h>

#include <cmath>
#include <utility>

#include "absl/strings/match.h"

namespace gcs {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr int kMaxDepth = 5;

// As Ray has them. Zero if the field is no id.
size_t IdLength(const FieldDescriptor& field) {
  const std::string& name = field.name() == "id" ? field.file()->name() : field.name();
  if (!absl::StrContains(field.name(), "id")) return 0;
  constexpr std::pair<const char*, size_t> kLengths[] = {
      {"job", 4}, {"actor", 16}, {"group", 18}, {"task", 24}, {"lease", 32}};
  for (const auto& [kind, length] : kLengths) {
    if (absl::StrContains(name, kind)) return length;
  }
  return 28;
}

}  // namespace

size_t Choices::Below(size_t bound) {
  if (rest_.empty()) return 0;
  const auto byte = static_cast<uint8_t>(rest_.front());
  rest_.remove_prefix(1);
  return byte % bound;
}

std::string Choices::Bytes() {
  const size_t size = Below(64);
  std::string bytes(rest_.substr(0, size));
  rest_.remove_prefix(bytes.size());
  return bytes;
}

int64_t Choices::Number() {
  constexpr int64_t kEdges[] = {-1, 100, 1000, 1 << 20, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN};
  const size_t choice = Below(16);
  return choice < 8 ? static_cast<int64_t>(choice) : kEdges[choice - 8];
}

std::string Choices::TextFor(const FieldDescriptor& field) {
  const size_t choice = Below(8);
  if (choice == 7) return Bytes();
  if (const size_t length = IdLength(field)) return std::string(length, "aaabbc\xff"[choice]);
  constexpr const char* kTexts[] = {"a", "b", "CPU", "", "session", "gcs://a", "!in(a,b)"};
  return kTexts[choice];
}

void Choices::Fill(Message& message, int depth) {
  const auto& type = *message.GetDescriptor();
  if (type.field_count() == 0 || depth > kMaxDepth) return;
  for (size_t count = Below(12); count > 0; --count) {
    Set(message, *type.field(static_cast<int>(Below(type.field_count()))), depth);
  }
}

void Choices::Set(Message& message, const FieldDescriptor& field, int depth) {
  using Reflection = google::protobuf::Reflection;
  const Reflection& reflection = *message.GetReflection();
  const auto put = [&](auto set, auto add, auto value) {
    (reflection.*(field.is_repeated() ? add : set))(&message, &field, std::move(value));
  };
  constexpr double kQuantities[] = {1, 0.5, 4, 0, -1, 1e300, NAN, INFINITY};
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return put(&Reflection::SetInt32, &Reflection::AddInt32, static_cast<int32_t>(Number()));
    case FieldDescriptor::CPPTYPE_INT64:
      return put(&Reflection::SetInt64, &Reflection::AddInt64, Number());
    case FieldDescriptor::CPPTYPE_UINT32:
      return put(&Reflection::SetUInt32, &Reflection::AddUInt32, static_cast<uint32_t>(Number()));
    case FieldDescriptor::CPPTYPE_UINT64:
      return put(&Reflection::SetUInt64, &Reflection::AddUInt64, static_cast<uint64_t>(Number()));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return put(&Reflection::SetDouble, &Reflection::AddDouble, kQuantities[Below(8)]);
    case FieldDescriptor::CPPTYPE_FLOAT:
      return put(&Reflection::SetFloat, &Reflection::AddFloat, static_cast<float>(Number()));
    case FieldDescriptor::CPPTYPE_BOOL:
      return put(&Reflection::SetBool, &Reflection::AddBool, true);
    case FieldDescriptor::CPPTYPE_ENUM:
      return put(&Reflection::SetEnumValue, &Reflection::AddEnumValue, static_cast<int>(Number()));
    case FieldDescriptor::CPPTYPE_STRING:
      return put(&Reflection::SetString, &Reflection::AddString, TextFor(field));
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return Fill(field.is_repeated() ? *reflection.AddMessage(&message, &field)
                                      : *reflection.MutableMessage(&message, &field),
                  depth + 1);
  }
}

}  // namespace gcs
