#include "storage/blob/http/documents.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace gcs::blob {

struct DocumentBuilder {
  // Nothing that we read lies deeper.
  static constexpr int kDepth = 8;

  static void Add(const std::string& name, const nlohmann::json& value, int depth, Document& to) {
    if (depth == kDepth || value.is_null()) return;
    if (value.is_array()) {
      for (const nlohmann::json& item : value) Add(name, item, depth + 1, to);
      return;
    }
    Document& child = to.children_.emplace_back();
    child.name_ = name;
    if (value.is_object()) {
      for (const auto& item : value.items()) Add(item.key(), item.value(), depth + 1, child);
    } else {
      child.text_ = value.is_string() ? value.get<std::string>() : value.dump();
    }
  }

  static void Add(const pugi::xml_node& element, int depth, Document& to) {
    if (depth == kDepth || element.type() != pugi::node_element) return;
    Document& child = to.children_.emplace_back();
    child.name_ = element.name();
    child.text_ = element.child_value();
    for (const pugi::xml_node& inner : element) Add(inner, depth + 1, child);
  }
};

absl::StatusOr<Document> Document::FromJson(absl::string_view text) {
  const auto json = nlohmann::json::parse(text.begin(), text.end(), nullptr,
                                          /*allow_exceptions=*/false, /*ignore_comments=*/true);
  if (!json.is_object()) return Invalid("it is not a whole JSON object");
  Document holder;
  DocumentBuilder::Add("root", json, 0, holder);
  return std::move(holder.children_.front());
}

absl::StatusOr<Document> Document::FromXml(absl::string_view text) {
  pugi::xml_document xml;
  if (!xml.load_buffer(text.data(), text.size(),
                       pugi::parse_default | pugi::parse_ws_pcdata_single)) {
    return Invalid("it is not a whole XML document");
  }
  Document document;
  DocumentBuilder::Add(xml.document_element(), 0, document);
  return document;
}

const Document& Document::operator[](absl::string_view name) const {
  static const Document* const kAbsent = new Document;
  const auto found =
      std::ranges::find_if(children_, [&](const Document& child) { return child.name_ == name; });
  return found == children_.end() ? *kAbsent : *found;
}

std::vector<const Document*> Document::All(absl::string_view name) const {
  std::vector<const Document*> found;
  for (const Document& child : children_) {
    if (child.name_ == name) found.push_back(&child);
  }
  return found;
}

absl::StatusOr<uint64_t> Document::ToNumber() const {
  uint64_t number = 0;
  if (absl::SimpleAtoi(text_, &number)) return number;
  return Invalid(exists() ? name_ + " is not a whole number" : "a number is missing");
}

absl::StatusOr<absl::Time> Document::ToTime() const {
  absl::Time time;
  if (absl::ParseTime(absl::RFC3339_full, text_, &time, nullptr)) return time;
  return Invalid(exists() ? name_ + " is not a time" : "a time is missing");
}

}  // namespace gcs::blob
