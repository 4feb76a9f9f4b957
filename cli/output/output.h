#pragma once

#include <google/protobuf/message.h>

#include <string>
#include <variant>
#include <vector>

#include "accessors/subscription.h"

namespace gcs::cli {

struct Column {
  // NOLINTNEXTLINE(google-explicit-constructor): most columns are just a field's name.
  Column(const char* field, const char* title = "") : field(field), title(title) {}

  bool is_id() const { return field == "id" || field.ends_with("_id"); }

  // With dots for one within another, as in "address.node_id".
  std::string field;
  // Unless it is given, the field's name. A time with a title is shown as an age.
  std::string title;
};
using Columns = std::vector<Column>;

// Prints records for people or, as JSON, for scripts. Both forms have every field under its name in
// the .proto file, enum values without their prefix, and bytes as Printable gives them.
class Output {
 public:
  using Message = google::protobuf::Message;
  using Value = std::variant<uint64_t, bool, std::string>;
  using Fields = std::vector<std::pair<std::string, Value>>;

  // A table that is not wide has binary ids and long cells cut short.
  enum class Form : uint8_t { kTable, kWide, kJson };

  bool json() const { return form_ == Form::kJson; }
  void set_form(Form form) { form_ = form; }

  // The outcome of a write.
  void PrintResult(const Fields& fields) const;
  // A list of things that are no records.
  void PrintResults(const std::vector<Fields>& rows, const Columns& columns) const;
  void PrintRecord(const Message& record) const;
  void PrintExplained(const Message& record, const std::vector<std::string>& lines) const;
  // As JSON the record, and otherwise just `content`: byte for byte, except to a terminal.
  void PrintContent(const Message& record, const std::string& content) const;

  template <typename Records>
  void PrintList(const Records& records, const Columns& columns) const {
    std::vector<const Message*> pointers;
    pointers.reserve(records.size());
    for (const Message& record : records) pointers.push_back(&record);
    PrintMessages(pointers, columns);
  }

  // One line, flushed.
  template <typename Record>
  void PrintChange(const Change<Record>& change, const Columns& columns) const {
    PrintAnyChange({change.type, &change.record, change.revision, change.cursor, change.missed},
                   columns);
  }

 private:
  void PrintMessages(const std::vector<const Message*>& records, const Columns& columns) const;
  void PrintAnyChange(const Change<const Message*>& change, const Columns& columns) const;

  Form form_ = Form::kTable;
};

}  // namespace gcs::cli
