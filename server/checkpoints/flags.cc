#include "server/checkpoints/flags.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "storage/checkpoint/archive.h"

namespace gcs::checkpoints {
namespace {

struct Option {
  std::string flag;
  const char* help;
  Command::Parser parse;
};

Command::Parser IntoUrl(std::optional<blob::Url>& url) {
  return [&url](const std::string& text) {
    GCS_ASSIGN_OR_RETURN(url, blob::Url::Parse(text));
    return absl::OkStatus();
  };
}

std::vector<Option> OptionsFor(Settings& settings) {
  return {{"--checkpoint-to", "Write checkpoints under this gs://, s3:// or file:// URL",
           IntoUrl(settings.to)},
          {"--checkpoint-every", "How often. Default: 5m", Into(settings.every)},
          {"--keep-checkpoints", "How many are kept. Default: 10", Into(settings.keep)},
          {"--restore-from",
           "If the store is empty: the URL of a checkpoint, or the one above the newest",
           IntoUrl(settings.restore_from)}};
}

}  // namespace

void AddFlags(Command& command, Settings& settings) {
  for (Option& option : OptionsFor(settings)) {
    command.Optional(option.flag, option.help, std::move(option.parse));
  }
  command.Flag("--keep-identity", "Restore it as the same cluster, whose nodes still live",
               [&settings] { settings.keeps_identity = true; });
}

absl::Status ReadVariables(Settings& settings) {
  for (const Option& option : OptionsFor(settings)) {
    const std::string name =
        "GCS" + absl::AsciiStrToUpper(absl::StrReplaceAll(option.flag.substr(1), {{"-", "_"}}));
    const std::string text = GetEnvironment(name).value_or("");
    if (!text.empty()) GCS_RETURN_IF_ERROR(Within(name, option.parse(text)));
  }
  const std::string keeps = GetEnvironment("GCS_KEEP_IDENTITY").value_or("");
  if (keeps.empty() || absl::SimpleAtob(keeps, &settings.keeps_identity)) return absl::OkStatus();
  return Invalid("GCS_KEEP_IDENTITY must be 1 or 0");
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
  if (!settings.to) return absl::OkStatus();
  if (checkpoint::Archive::IsCheckpoint(*settings.to)) {
    return Invalid("--checkpoint-to names one checkpoint; use ", settings.to->Parent().ToString());
  }
  return checkpoint::Archive::Open(*settings.to).status();
}

}  // namespace gcs::checkpoints
