#include "server/checkpoints/flags.h"

#include "absl/time/clock.h"
#include "base/status.h"
#include "proto/instant.h"
#include "storage/blob/url_flag.h"
#include "storage/checkpoint/archive.h"

namespace gcs::checkpoints {

void AddFlags(Command& command, Settings& settings) {
  command
      .Optional("--checkpoint-to", "Write checkpoints under this gs://, s3:// or file:// URL",
                blob::IntoUrl(settings.to))
      .Optional("--checkpoint-every", "How often. Default: 5m", Into(settings.every))
      .Optional("--keep-checkpoints", "How many are kept. Default: 10", Into(settings.keep))
      .Optional("--restore-from",
                "If the store is empty: the URL of a checkpoint, of checkpoints or of a history",
                blob::IntoUrl(settings.restore_from))
      .Optional("--restore-at", absl::StrCat("An instant of that history: ", kInstantForms),
                [&settings](const std::string& text) {
                  GCS_ASSIGN_OR_RETURN(settings.restore_at,
                                       ParseInstant(text, absl::Now(), absl::LocalTimeZone()));
                  return absl::OkStatus();
                })
      .Flag("--keep-identity", "Restore it as the same cluster, whose nodes still live",
            [&settings] { settings.keeps_identity = true; });
}

absl::Status Check(const Settings& settings) {
  const Settings defaults;
  if (!settings.to && (settings.every != defaults.every || settings.keep != defaults.keep)) {
    return Invalid("--checkpoint-every and --keep-checkpoints need --checkpoint-to");
  }
  if (settings.keep == 0) return Invalid("--keep-checkpoints must be at least 1");
  if (settings.keeps_identity && !settings.restore_from) {
    return Invalid("--keep-identity needs --restore-from");
  }
  if (settings.restore_at && (!settings.restore_from || settings.keeps_identity)) {
    return Invalid(
        "--restore-at needs --restore-from, and makes a new cluster without --keep-identity");
  }
  if (settings.restore_at && settings.restore_at->time_ms() > absl::ToUnixMillis(absl::Now()))
    return Invalid("--restore-at is in the future: ", Describe(*settings.restore_at));
  if (!settings.to) return absl::OkStatus();
  if (checkpoint::Archive::IsCheckpoint(*settings.to)) {
    return Invalid("--checkpoint-to names one checkpoint; use ", settings.to->Parent().ToString());
  }
  return checkpoint::Archive::Open(*settings.to).status();
}

}  // namespace gcs::checkpoints
