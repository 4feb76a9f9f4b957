#include "server/entities/common/names.h"

#include "server/entities/common/checks.h"
#include "server/schema/schema.h"

namespace gcs::control {
namespace {

absl::Status CheckNames(absl::string_view what, absl::string_view name_space,
                        absl::string_view name) {
  GCS_RETURN_IF_ERROR(CheckName("the namespace", name_space));
  return CheckName(absl::StrCat("the ", what, "'s name"), name);
}

}  // namespace

state::Row FindNamed(Context& context, const state::TableSpec& table, absl::string_view name_space,
                     absl::string_view name) {
  if (name.empty() || !CheckNames("", name_space, name).ok()) return {};
  return context.txn.First(state::Selector{&table}.Where(kByName, NameValue(name_space, name)));
}

absl::StatusOr<state::Row> RequireNamed(Context& context, const state::TableSpec& table,
                                        absl::string_view what, absl::string_view name_space,
                                        absl::string_view name) {
  if (name.empty()) return Invalid("the ", what, "'s name is empty");
  GCS_RETURN_IF_ERROR(CheckNames(what, name_space, name));
  if (state::Row row = FindNamed(context, table, name_space, name)) return row;
  return NotFound("no ", what, " is named ", Quoted(name), " in namespace ", Quoted(name_space));
}

absl::Status RequireFreeName(Context& context, const state::TableSpec& table,
                             absl::string_view what, absl::string_view name_space,
                             absl::string_view name) {
  GCS_RETURN_IF_ERROR(CheckNames(what, name_space, name));
  const state::Row holder = FindNamed(context, table, name_space, name);
  if (!holder) return absl::OkStatus();
  return AlreadyExists("the name ", Quoted(name), " in namespace ", Quoted(name_space),
                       " belongs to ", what, " ", Quoted(holder.key()));
}

}  // namespace gcs::control
