#pragma once

#include <google/protobuf/message.h>

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "accessors/subscription.h"

namespace gcs::cli {

struct Column {
  // NOLINTNEXTLINE(google-explicit-constructor): most columns are just a field's name.
  Column(const char* field, const char* title = "") : field(field), title(title) {}

  // One that is worked out from a record, and is never cut short.
  template <typename Record>
  Column(const char* title, std::string (*compute)(const Record&, absl::Time now))
      : title(title), compute([compute](const google::protobuf::Message& record, absl::Time now) {
          return compute(static_cast<const Record&>(record), now);
        }) {}

  bool is_id() const { return field == "id" || field.ends_with("_id"); }

  // With dots for one within another, as in "address.node_id".
  std::string field;
  // Unless it is given, the field's name. A time with a title is shown as an age.
  std::string title;
  std::function<std::string(const google::protobuf::Message&, absl::Time now)> compute;
};
using Columns = std::vector<Column>;

// Writes one line to standard error.
void WriteWarning(absl::string_view line);
template <typename... Parts>
void Warn(const Parts&... parts) {
  WriteWarning(absl::StrCat(parts...));
}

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
  // What ages are counted from: the present, unless the records are of a past instant.
  absl::Time now() const;
  void set_now(absl::Time instant) { instant_ = instant; }

  // The outcome of a write.
  void PrintResult(const Fields& fields) const;
  // A list of things that are no records.
  void PrintResults(const std::vector<Fields>& rows, const Columns& columns) const;
  void PrintRecord(const Message& record) const;
  // `summary` is JSON, and is only for that form.
  void PrintExplained(const Message& record, const std::vector<std::string>& lines,
                      const std::string& summary = "") const;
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
  std::optional<absl::Time> instant_;
};

}  // namespace gcs::cli
