#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/map.h"

namespace gcs::control {

using Labels = google::protobuf::Map<std::string, std::string>;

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
  explicit LabelSelector(const Labels& selector);

  bool Matches(const Labels& labels) const;

 private:
  std::vector<std::pair<std::string, LabelRule>> rules_;
};

// For a node's labels, and for a selector.
absl::Status CheckLabels(const Labels& labels);

}  // namespace gcs::control
