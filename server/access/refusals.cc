#include "server/access/refusals.h"

#include "base/log.h"

namespace gcs::access {

void Refusals::Note(const std::string& identity, absl::string_view what, const absl::Status& why) {
  const std::pair<std::string, std::string> key(identity, absl::IsUnauthenticated(why) ? "token"
                                                          : absl::IsResourceExhausted(why)
                                                              ? "quota"
                                                              : "rights");
  const uint64_t count = ++stats_.refusals[key];
  absl::Duration& logged_at = logged_at_.try_emplace(key, -absl::InfiniteDuration()).first->second;
  if (loop_.Monotonic() - logged_at < absl::Seconds(10)) return;
  logged_at = loop_.Monotonic();
  Log(Severity::kWarning, "refused ", what, ": ", why.message(),
      count == 1 ? "" : absl::StrCat(" (", count, " such refusals so far)"));
}

}  // namespace gcs::access
