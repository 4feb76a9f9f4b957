#include "storage/redis/sentinels.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "base/async/event_loop.h"
#include "base/bytes.h"
#include "base/files.h"
#include "base/status.h"

namespace gcs::storage {
namespace {

constexpr absl::Duration kAskEvery = absl::Milliseconds(200);
constexpr absl::Duration kPatience = absl::Milliseconds(500);
// Sentinels that are set up anew count their configurations from zero again.
constexpr absl::Duration kForgetAfter = absl::Seconds(30);

absl::Status Refusal(const RedisUrl& url, const RedisLogin& login) {
  if (!url.sentinel_password_file.empty())
    return absl::UnauthenticatedError("it refused the password in sentinel-password-file");
  return Error(absl::StatusCode::kUnauthenticated,
               login.password.empty() ? "it wants a password" : "it refused the store's login",
               "; give its own with the URL's option sentinel-password-file");
}

}  // namespace

RedisSentinels::RedisSentinels(RedisUrl url) : url_(std::move(url)), links_(url_.addresses.size()) {
  AskAll();
  strand_->Start([this, &strand = *strand_] {
    for (strand.Pause(kAskEvery); !stopping_; strand.Pause(kAskEvery)) AskAll();
  });
}

RedisSentinels::~RedisSentinels() {
  stopping_ = true;
  strand_->Wake();
}

absl::StatusOr<HostPort> RedisSentinels::primary() const {
  const Lock lock(mutex_);
  return primary_;
}

void RedisSentinels::AskAll() {
  for (size_t i = 0; i < links_.size() && !stopping_; ++i) {
    const absl::StatusOr<Answer> answer = Ask(url_.addresses[i], links_[i]);
    if (!answer.ok()) links_[i].reset();
    const absl::Duration now = MonotonicNow();
    const Lock lock(mutex_);
    if (!answer.ok()) {
      if (primary_.ok()) continue;
      primary_ = Within("the Sentinel at " + url_.addresses[i].ToString(), answer.status());
    } else if (answer->configuration >= configuration_ || now > confirmed_at_ + kForgetAfter) {
      primary_ = answer->primary;
      configuration_ = answer->configuration;
      confirmed_at_ = now;
    }
  }
}

absl::StatusOr<RedisSentinels::Answer> RedisSentinels::Ask(const HostPort& sentinel,
                                                           std::optional<RedisLink>& link) const {
  if (!link) {
    GCS_ASSIGN_OR_RETURN(Socket socket, Socket::Connect(sentinel, url_.tls, kPatience));
    link.emplace(std::move(socket));
  }
  GCS_ASSIGN_OR_RETURN(RedisReply state, link->Run({"SENTINEL", "MASTER", url_.primary_name}));
  if (absl::StartsWith(state.text(), "NOAUTH")) {
    GCS_ASSIGN_OR_RETURN(const RedisLogin login, url_.SentinelLogin());
    // Before 6.2, a Sentinel knows no users.
    GCS_ASSIGN_OR_RETURN(const RedisReply admission,
                         login.user == "default" ? link->Run({"AUTH", login.password})
                                                 : link->Run({"AUTH", login.user, login.password}));
    if (admission.is_error()) return Refusal(url_, login);
    GCS_ASSIGN_OR_RETURN(state, link->Run({"SENTINEL", "MASTER", url_.primary_name}));
  }
  if (state.is_error()) return Unavailable("it answered: ", Printable(state.text()));
  // Unlike the state, this names the new primary as soon as it is promoted.
  GCS_ASSIGN_OR_RETURN(const RedisReply address,
                       link->Run({"SENTINEL", "GET-MASTER-ADDR-BY-NAME", url_.primary_name}));
  Answer answer{.primary = {std::string(address[0].text())}};
  if (absl::SimpleAtoi(state.Field("config-epoch"), &answer.configuration) &&
      absl::SimpleAtoi(address[1].text(), &answer.primary.port)) {
    return answer;
  }
  return Unavailable("it names no primary");
}

}  // namespace gcs::storage
