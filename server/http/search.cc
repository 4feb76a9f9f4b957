#include "server/http/search.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "base/bytes.h"
#include "proto/enums.h"

namespace gcs::http {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

char Fold(char letter) { return letter == '_' ? ' ' : absl::ascii_tolower(letter); }

// The page ends an id that it has cut short with an ellipsis.
absl::string_view Trimmed(absl::string_view typed) {
  return absl::StripSuffix(absl::StripSuffix(absl::StripAsciiWhitespace(typed), "…"), "...");
}

}  // namespace

Search::Search(absl::string_view typed) : words_(Trimmed(typed)), prefix_(Trimmed(typed)) {}

bool Search::Finds(absl::string_view text) const {
  return empty() || !std::ranges::search(text, words_, {}, Fold, Fold).empty();
}

bool Search::Finds(const Message& record) const {
  std::vector<const FieldDescriptor*> fields;
  record.GetReflection()->ListFields(record, &fields);
  for (const FieldDescriptor* field : fields) {
    if (!field->is_repeated() && FindsIn(record, *field, -1)) return true;
    const int count = field->is_repeated() ? record.GetReflection()->FieldSize(record, field) : 0;
    for (int i = 0; i < count; ++i) {
      if (FindsIn(record, *field, i)) return true;
    }
  }
  return false;
}

// The index is negative for a field that is no list.
bool Search::FindsIn(const Message& record, const FieldDescriptor& field, int index) const {
  const google::protobuf::Reflection& reflection = *record.GetReflection();
  if (field.message_type() != nullptr) {
    return Finds(index < 0 ? reflection.GetMessage(record, &field)
                           : reflection.GetRepeatedMessage(record, &field, index));
  }
  if (field.enum_type() != nullptr && index < 0) {
    // The page does not show a record's runtime and the like, and all would match them.
    const bool is_shown =
        field.name() != "runtime" && field.name() != "manager" && field.name() != "liveness";
    return is_shown && Finds(ShortName(field.enum_type(), reflection.GetEnumValue(record, &field)));
  }
  if (field.cpp_type() != FieldDescriptor::CPPTYPE_STRING) return false;
  const std::string text = index < 0 ? reflection.GetString(record, &field)
                                     : reflection.GetRepeatedString(record, &field, index);
  if (field.type() == FieldDescriptor::TYPE_STRING) return Finds(text);
  return (prefix_.MatchesAsHex(text) && (!prefix_.text() || Printable(text) != text)) ||
         (Finds(text) && Printable(text) == text);
}

}  // namespace gcs::http
