#include "proto/label_selector.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace gcs {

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

LabelSelector::LabelSelector(const LabelMap& selector) {
  for (const auto& [key, text] : selector) rules_.emplace_back(key, LabelRule::Parse(text));
}

bool LabelSelector::Matches(const LabelMap& labels) const {
  return std::ranges::all_of(rules_, [&](const auto& entry) {
    const auto& [key, rule] = entry;
    const auto label = labels.find(key);
    const bool listed = label != labels.end() && std::ranges::count(rule.values, label->second) > 0;
    return listed != rule.negated;
  });
}

}  // namespace gcs
