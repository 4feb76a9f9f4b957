#include "storage/replication/position_text.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace gcs::storage {
namespace {

bool ParseNumbered(absl::string_view text, uint64_t& number, std::string& name) {
  const std::pair<absl::string_view, absl::string_view> halves =
      absl::StrSplit(text, absl::MaxSplits('-', 1));
  name = std::string(halves.second);
  return absl::SimpleAtoi(halves.first, &number);
}

}  // namespace

std::string ToString(const Epoch& epoch) { return absl::StrCat(epoch.number, "-", epoch.holder); }

bool ParseEpoch(absl::string_view text, Epoch& epoch) {
  return ParseNumbered(text, epoch.number, epoch.holder);
}

std::string ToString(const std::vector<Position>& lineage) {
  return absl::StrJoin(lineage, " ", [](std::string* out, const Position& end) {
    absl::StrAppend(out, end.revision, "-", end.writer);
  });
}

bool ParseLineage(absl::string_view text, std::vector<Position>& lineage) {
  for (const absl::string_view part : absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    Position& end = lineage.emplace_back();
    if (!ParseNumbered(part, end.revision, end.writer)) return false;
  }
  return true;
}

}  // namespace gcs::storage
