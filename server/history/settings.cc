#include "server/history/settings.h"

#include "base/status.h"
#include "storage/blob/url_flag.h"

namespace gcs::history {

void AddFlags(Command& command, Settings& settings) {
  command
      .Optional("--history-to", "Archive every change under this gs://, s3:// or file:// URL",
                blob::IntoUrl(settings.to))
      .Optional("--keep-history", "How far back it reaches. Default: 7d", Into(settings.limits.age))
      .Optional("--keep-history-bytes", "How large it may be. Default: 10GiB",
                IntoBytes(settings.limits.bytes))
      .Flag("--history-without-values", "Leave keys' values and all payloads out of it",
            [&settings] { settings.omits_values = true; });
}

absl::Status Check(const Settings& settings) {
  const Limits defaults;
  if (!settings.to && (settings.limits.age != defaults.age ||
                       settings.limits.bytes != defaults.bytes || settings.omits_values)) {
    return Invalid(
        "--keep-history, --keep-history-bytes and --history-without-values need --history-to");
  }
  if (settings.to && settings.from) return Invalid("give --history-to or --history-from, not both");
  const std::optional<blob::Url>& url = settings.to ? settings.to : settings.from;
  return url ? Archive::Open(*url).status() : absl::OkStatus();
}

}  // namespace gcs::history
