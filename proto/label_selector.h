#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "google/protobuf/map.h"

namespace gcs {

using LabelMap = google::protobuf::Map<std::string, std::string>;

// What a selector asks of one label.
struct LabelRule {
  // Reads "v", "!v", "in(a,b)" or "!in(a,b)". Any other text is a value to be equal to.
  static LabelRule Parse(absl::string_view text);
  std::string ToString() const;

  // A node that lacks the label passes only a negated rule.
  bool negated = false;
  std::vector<std::string> values{};
};

class LabelSelector {
 public:
  explicit LabelSelector(const LabelMap& selector);

  bool Matches(const LabelMap& labels) const;

 private:
  std::vector<std::pair<std::string, LabelRule>> rules_;
};

}  // namespace gcs
