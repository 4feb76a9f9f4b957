#include "server/ray/config/token.h"

#include <pwd.h>
#include <unistd.h>

#include "absl/strings/ascii.h"
#include "base/bytes.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/log.h"
#include "base/status.h"

namespace gcs::ray {
namespace {

std::string Variable(const char* name) {
  return std::string(absl::StripAsciiWhitespace(GetEnvironment(name).value_or("")));
}

std::string HomeDirectory() {
  if (std::string home = Variable("HOME"); !home.empty()) return home;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread exists yet.
  const passwd* user = getpwuid(getuid());
  return user == nullptr ? "" : user->pw_dir;
}

absl::StatusOr<std::string> ReadToken(const std::string& path) {
  GCS_ASSIGN_OR_RETURN(std::string token, ReadFile(path));
  absl::StripAsciiWhitespace(&token);
  if (token.empty()) return Invalid(path, " is empty");
  return token;
}

}  // namespace

bool UsesToken(const Settings& settings) {
  const std::string mode = absl::AsciiStrToLower(settings.config.auth_mode);
  if (mode.empty()) return settings.release.Has(RayTrait::kTokenByDefault);
  return mode == "token" && settings.release.Has(RayTrait::kTokens);
}

bool UsesKubernetes(const Settings& settings) {
  return UsesToken(settings) && settings.config.kubernetes_auth &&
         settings.release.Has(RayTrait::kKubernetesTokens);
}

absl::StatusOr<std::string> LoadToken(const Settings& settings) {
  const bool is_default = settings.release.Has(RayTrait::kTokenByDefault);
  const std::string mode = absl::AsciiStrToLower(settings.config.auth_mode);
  if (mode.empty() ? !is_default : mode == "disabled") {
    if (!settings.config.kubernetes_auth) return "";
    return Invalid("RAY_ENABLE_K8S_TOKEN_AUTH needs RAY_AUTH_MODE=token");
  }
  if (!settings.release.Has(RayTrait::kTokens)) {
    Log(Severity::kWarning, "RAY_AUTH_MODE has no effect, since Ray ", settings.release.text(),
        " has no tokens: anyone who reaches this server can use it");
    return "";
  }
  if (mode == "k8s" || settings.config.kubernetes_auth) {
    if (UsesKubernetes(settings)) return "";
    return Invalid(mode == "k8s" ? "RAY_AUTH_MODE=k8s" : "RAY_ENABLE_K8S_TOKEN_AUTH",
                   " is not supported here; Kubernetes's tokens need Ray 2.55 or later, with "
                   "RAY_AUTH_MODE=token and RAY_ENABLE_K8S_TOKEN_AUTH=true");
  }
  if (!mode.empty() && mode != "token") {
    absl::Status unknown = Invalid("RAY_AUTH_MODE is ", Quoted(mode), "; use token or disabled");
    if (is_default) return unknown;
    Log(Severity::kWarning, unknown.message(), ". Like Ray, this server takes it for disabled");
    return "";
  }

  if (std::string token = Variable("RAY_AUTH_TOKEN"); !token.empty()) return token;
  const std::string path = Variable("RAY_AUTH_TOKEN_PATH");
  absl::StatusOr<std::string> token =
      ReadToken(path.empty() ? HomeDirectory() + "/.ray/auth_token" : path);
  if (token.ok()) return token;
  return Within(
      "token authentication is enabled, but no token was found in RAY_AUTH_TOKEN or in a file",
      token.status());
}

}  // namespace gcs::ray
