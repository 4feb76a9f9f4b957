#include "server/ray/config/front_options.h"

#include "base/status.h"
#include "server/schema/bookkeeping.h"

namespace gcs::ray {

absl::StatusOr<Settings> ChooseSettings(const state::Database& durable,
                                        const FrontOptions& options) {
  const state::Row& row = durable.Find(control::kSettings, kSettingsKey);
  if (!row) return options.settings.value_or(Settings());
  GCS_ASSIGN_OR_RETURN(Settings stored, Settings::Decode(row.value()));
  if (!options.settings) return stored;
  GCS_RETURN_IF_ERROR(options.settings->release.CheckReadsStoreOf(stored.release));
  return *options.settings;
}

}  // namespace gcs::ray
