#include "server/checkpoints/source.h"

#include "base/log.h"
#include "base/status.h"
#include "proto/instant.h"
#include "server/history/replay.h"
#include "server/state/snapshot.h"

namespace gcs::checkpoints {
namespace {

absl::StatusOr<RestoreSource> LoadInstant(const history::Archive& archive,
                                          const history::Route& route,
                                          absl::Span<const state::TableSpec* const> tables) {
  if (route.lacks_values())
    return Invalid("the history at ", archive.location(), " was written without values");
  state::Database database(tables);
  absl::Status damage;
  const auto take = [&](const history::Entry& entry) {
    if (std::ranges::count(tables, entry.table, &state::TableSpec::id) == 0) return;
    const bool is_erased = entry.type == history::Entry::kErased;
    damage.Update(database.Restore({entry.table, entry.key, entry.revision,
                                    is_erased ? std::nullopt : std::optional(entry.value)}));
  };
  GCS_ASSIGN_OR_RETURN(const history::Reached reached, history::Replay(archive, route, take));
  GCS_RETURN_IF_ERROR(damage);
  database.FinishRestore(reached.revision);
  if (route.gap != nullptr && route.gap->lacks_changes()) {
    Log(Severity::kWarning, "the history has a gap from ", FormatTimeMs(route.gap->start_ms),
        " to ", FormatTimeMs(route.gap->end_ms),
        ", and what is restored is from before it: ", route.gap->reason());
  }

  checkpoint::Manifest manifest{.revision = reached.revision};
  for (const state::TableSpec* table : tables) manifest.records += database.size(*table).rows;
  return RestoreSource{
      absl::StrCat(archive.location(), " as of ", FormatTimeMs(reached.time_ms)), manifest,
      [rows = state::Snapshot::OfDurable(database)](checkpoint::PageSink pages) mutable {
        for (storage::Batch page; (page = rows.NextPage()).size() > 0;)
          GCS_RETURN_IF_ERROR(pages(std::exchange(page, {})));
        return absl::OkStatus();
      }};
}

absl::StatusOr<std::optional<RestoreSource>> FindCheckpoint(const Settings& settings,
                                                            const blob::Options& options) {
  GCS_ASSIGN_OR_RETURN(checkpoint::Archive archive,
                       checkpoint::Archive::Open(*settings.restore_from, options));
  GCS_ASSIGN_OR_RETURN(const std::optional<checkpoint::Manifest> found, archive.VerifyNewest());
  if (!found) return std::nullopt;
  std::string url = archive.UrlOf(found->name);
  if (settings.keeps_identity && !found->is_final) {
    return Invalid(url,
                   " was not written as its server stopped, so the cluster has gone on since; ",
                   "restore it without --keep-identity");
  }
  return RestoreSource{std::move(url), *found,
                       [archive = std::move(archive), manifest = *found](
                           checkpoint::PageSink pages) { return archive.Read(manifest, pages); }};
}

}  // namespace

absl::StatusOr<std::optional<RestoreSource>> FindSource(
    const Settings& settings, absl::Span<const state::TableSpec* const> tables,
    const blob::Options& options) {
  std::optional<RestoreSource> checkpoint;
  if (!settings.restore_at) {
    GCS_ASSIGN_OR_RETURN(checkpoint, FindCheckpoint(settings, options));
    if (checkpoint &&
        (settings.keeps_identity || checkpoint::Archive::IsCheckpoint(*settings.restore_from))) {
      return checkpoint;
    }
  }
  GCS_ASSIGN_OR_RETURN(const auto archive, history::Archive::Open(*settings.restore_from, options));
  for (int tries = 1;; ++tries) {
    GCS_ASSIGN_OR_RETURN(const history::Catalog catalog, archive.List());
    if (catalog.files().empty() && !settings.restore_at) return checkpoint;
    if (settings.keeps_identity)
      return Invalid("a history cannot be restored with --keep-identity");
    GCS_ASSIGN_OR_RETURN(const history::Route route,
                         history::Route::To(settings.restore_at.value_or(v1::Instant()), catalog,
                                            archive.location()));
    if (checkpoint && (route.lacks_values() || absl::ToUnixMillis(checkpoint->manifest.time) >=
                                                   route.files.back().last_ms)) {
      return checkpoint;
    }
    absl::StatusOr<RestoreSource> instant = LoadInstant(archive, route, tables);
    if (instant.ok()) return *std::move(instant);
    if (!history::IsWorthRelisting(instant.status(), tries)) return instant.status();
  }
}

}  // namespace gcs::checkpoints
