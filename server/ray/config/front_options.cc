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
  if (!stored.is_assumed)
    GCS_RETURN_IF_ERROR(options.settings->release.CheckReadsStoreOf(stored.release));
  Settings own = *options.settings;
  // Spares may wait although this server's head could be none.
  own.has_spare_heads |= stored.has_spare_heads;
  return own;
}

}  // namespace gcs::ray
