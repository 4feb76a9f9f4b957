#pragma once

#include <google/protobuf/message.h>

#include <string>
#include <variant>
#include <vector>

#include "accessors/subscription.h"

namespace gcs::cli {

// Fields of a record, with dots for those within others, as in "address.node_id".
using Columns = std::vector<std::string>;

// Prints records for people or, as JSON, for scripts. Both forms have every field under its name in
// the .proto file, enum values without their prefix, and bytes as Printable gives them.
class Output {
 public:
  using Message = google::protobuf::Message;
  using Value = std::variant<uint64_t, bool, std::string>;
  using Fields = std::vector<std::pair<std::string, Value>>;

  bool json() const { return json_; }
  void set_json(bool json) { json_ = json; }

  // The outcome of a write.
  void PrintResult(const Fields& fields) const;
  // A list of things that are no records.
  void PrintResults(const std::vector<Fields>& rows, const Columns& columns) const;
  void PrintRecord(const Message& record) const;
  // As JSON the record, and otherwise just `content`. Only a terminal gets a newline after it.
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

  bool json_ = false;
};

}  // namespace gcs::cli
