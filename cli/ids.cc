#include "cli/ids.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "accessors/await.h"
#include "base/bytes.h"
#include "base/limits.h"
#include "base/status.h"
#include "cli/output/output.h"

namespace gcs::cli {
namespace {

// Nobody who types worker-1 means worker-12.
bool IsAnotherNumber(absl::string_view typed, absl::string_view id) {
  return absl::StartsWith(id, typed) && id.size() > typed.size() &&
         absl::ascii_isdigit(typed.back()) && absl::ascii_isdigit(id[typed.size()]);
}

}  // namespace

Command::Parser Ids::Known(const char* table, std::string& id) {
  return [this, table, &id](const std::string& text) {
    typed_.push_back({table, text, true, [&id](std::string whole) { id = std::move(whole); }});
    return absl::OkStatus();
  };
}

Command::Parser Ids::Any(const char* table, std::string& id) {
  return [this, table, &id](const std::string& text) {
    typed_.push_back({table, text, false, [&id](std::string whole) { id = std::move(whole); }});
    return absl::OkStatus();
  };
}

Command::Parser Ids::Any(const char* table, std::vector<std::string>& ids) {
  return [this, table, &ids](const std::string& text) {
    typed_.push_back(
        {table, text, false, [&ids](std::string whole) { ids.push_back(std::move(whole)); }});
    return absl::OkStatus();
  };
}

absl::Status Ids::Complete(AdminAccessor& admin) const {
  for (const Typed& typed : typed_) {
    GCS_ASSIGN_OR_RETURN(std::string id, Complete(admin, typed));
    typed.set(std::move(id));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> Ids::Complete(AdminAccessor& admin, const Typed& typed) const {
  absl::StatusOr<std::string> as_typed = FromPrintable(typed.text);
  if (is_exact_ || typed.text.empty() || typed.text.size() > kMaxIdBytes || !IsUtf8(typed.text)) {
    return as_typed;
  }
  GCS_ASSIGN_OR_RETURN(auto found, Await<std::vector<std::string>>([&](auto done) {
                         admin.AsyncFindIds(typed.table, typed.text, done);
                       }));
  if (as_typed.ok() && std::ranges::count(found, *as_typed) > 0) return as_typed;
  std::erase_if(found, [&](const std::string& id) {
    return Printable(id) == id && (!typed.completes_text || IsAnotherNumber(typed.text, id));
  });
  if (found.empty()) return as_typed;
  std::vector<std::string> shown(found.size());
  std::ranges::transform(found, shown.begin(), Printable);
  if (found.size() > 1) {
    return Invalid("'", typed.text, "' is the start of several ", typed.table, ", such as ",
                   absl::StrJoin(shown, ", "));
  }
  if (shown[0] == found[0]) Warn(typed.text, " stands for ", shown[0]);
  return found[0];
}

}  // namespace gcs::cli
