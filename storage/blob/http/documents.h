#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

// The texts that services send and people write, read without exceptions.
namespace gcs::blob {

// An object of JSON or an element of XML. What is absent reads as empty.
class Document {
 public:
  // It may have comments.
  static absl::StatusOr<Document> FromJson(absl::string_view text);
  // Its root element is its only child.
  static absl::StatusOr<Document> FromXml(absl::string_view text);

  // The first child of that name.
  const Document& operator[](absl::string_view name) const;
  // Each child of that name. For JSON, the items of that array.
  std::vector<const Document*> All(absl::string_view name) const;

  const std::vector<Document>& children() const { return children_; }
  const std::string& name() const { return name_; }
  bool exists() const { return !name_.empty(); }
  bool has_children() const { return !children_.empty(); }
  // Numbers and booleans too.
  const std::string& text() const { return text_; }
  absl::StatusOr<uint64_t> ToNumber() const;
  absl::StatusOr<absl::Time> ToTime() const;

 private:
  friend struct DocumentBuilder;

  std::string name_;
  std::string text_;
  std::vector<Document> children_;
};

}  // namespace gcs::blob
