#include "server/control/label_selector.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "server/control/checks.h"

namespace gcs::control {

LabelRule LabelRule::Parse(absl::string_view text) {
  LabelRule rule{.negated = absl::ConsumePrefix(&text, "!")};
  absl::string_view list = text;
  if (absl::ConsumePrefix(&list, "in(") && absl::ConsumeSuffix(&list, ")")) {
    rule.values = absl::StrSplit(list, ',');
    for (std::string& value : rule.values) absl::StripAsciiWhitespace(&value);
  } else {
    rule.values.emplace_back(text);
  }
  return rule;
}

std::string LabelRule::ToString() const {
  const std::string list = absl::StrJoin(values, ",");
  return (negated ? "!" : "") + (values.size() == 1 ? list : "in(" + list + ")");
}

LabelSelector::LabelSelector(const Labels& selector) {
  for (const auto& [key, text] : selector) rules_.emplace_back(key, LabelRule::Parse(text));
}

bool LabelSelector::Matches(const Labels& labels) const {
  return std::ranges::all_of(rules_, [&](const auto& entry) {
    const auto& [key, rule] = entry;
    const auto label = labels.find(key);
    const bool listed = label != labels.end() && std::ranges::count(rule.values, label->second) > 0;
    return listed != rule.negated;
  });
}

absl::Status CheckLabels(const Labels& labels) {
  for (const auto& [key, value] : labels) {
    if (key.empty()) return Invalid("a label key is empty");
    GCS_RETURN_IF_ERROR(CheckName("a label key", key));
  }
  return absl::OkStatus();
}

}  // namespace gcs::control
