#include "storage/redis/connection.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/async/event_loop.h"
#include "base/bytes.h"
#include "base/status.h"
#include "storage/redis/sentinels.h"

namespace gcs::storage {
namespace {

// Below the grace, so that a leader has found a new primary before any standby may take it.
constexpr absl::Duration kPatience = absl::Seconds(2);
constexpr size_t kMaxNodes = 64;

// Around the error of a script's command, Redis 6 and 7 each say where in the script it was.
absl::string_view WithoutScriptPosition(absl::string_view text) {
  constexpr absl::string_view kPosition = "@user_script:";
  if (absl::StrContains(text, ", on @user_script:")) return text.substr(0, text.rfind(" script: "));
  const size_t at = text.rfind(kPosition);
  if (at == text.npos) return text;
  return absl::ClippedSubstr(text, text.find_first_not_of("0123456789: -", at + kPosition.size()));
}

absl::Status FromErrorReply(absl::string_view text) {
  text = WithoutScriptPosition(text);
  // To an unknown command Redis adds its arguments.
  text = absl::StripAsciiWhitespace(text.substr(0, text.find(", with args")));
  const absl::string_view kind = text.substr(0, text.find(' '));
  if (kind == "NOAUTH") return absl::UnauthenticatedError("Redis wants a password");
  if (kind == "WRONGPASS") {
    return absl::UnauthenticatedError("Redis refused the user name or password");
  }
  const bool is_denied = kind == "NOPERM" || absl::StrContains(text, "ACL failure") ||
                         absl::StrContains(text, "The user executing the script");
  const bool has_kind = kind != "ERR" && std::ranges::all_of(kind, absl::ascii_isupper);
  const absl::StatusCode code = is_denied  ? absl::StatusCode::kPermissionDenied
                                : has_kind ? absl::StatusCode::kResourceExhausted
                                           : absl::StatusCode::kUnavailable;
  return Error(code, "Redis answered: ", Printable(text));
}

absl::Status Lost(const absl::Status& cause) {
  return Within("lost the connection to Redis", cause);
}

bool IsSame(const HostPort& a, const HostPort& b) { return a.host == b.host && a.port == b.port; }

}  // namespace

RedisFacts RedisFacts::Parse(absl::string_view info) {
  RedisFacts facts;
  for (const absl::string_view line : absl::StrSplit(info, "\r\n")) {
    const std::pair<absl::string_view, std::string> halves = absl::StrSplit(line, ':');
    const auto& [name, value] = halves;
    if (name == "run_id") facts.run_id = value;
    if (name == "redis_mode" || name == "server_mode") facts.mode = value;
    if (name == "role") facts.role = value;
    if (name == "maxmemory_policy") facts.eviction = value;
    if (name == "maxmemory" && !absl::SimpleAtoi(value, &facts.max_memory)) facts.max_memory = 0;
    if (uint32_t seconds = 0; name == "uptime_in_seconds" && absl::SimpleAtoi(value, &seconds)) {
      facts.started = MonotonicNow() - absl::Seconds(seconds);
    }
  }
  return facts;
}

// An IPv6 host comes without brackets.
std::optional<RedisRedirection> RedisRedirection::Parse(absl::string_view error) {
  const std::vector<absl::string_view> words = absl::StrSplit(error, ' ');
  if (words.size() != 3 || (words[0] != "MOVED" && words[0] != "ASK")) return std::nullopt;
  const size_t colon = words[2].rfind(':');
  RedisRedirection redirection{{std::string(words[2].substr(0, colon))}, words[0] == "ASK"};
  if (!absl::SimpleAtoi(words[2].substr(colon + 1), &redirection.address.port)) return std::nullopt;
  return redirection;
}

RedisConnection::RedisConnection(RedisUrl url) : url_(std::move(url)), nodes_(url_.addresses) {}

RedisConnection::~RedisConnection() = default;

absl::StatusOr<RedisReply> RedisConnection::Run(RedisCommand command) {
  GCS_RETURN_IF_ERROR(Send(command));
  return Receive();
}

absl::StatusOr<RedisReply> RedisConnection::RunAnywhere(RedisCommand command) {
  for (int hops = 0;; ++hops) {
    absl::StatusOr<RedisReply> reply = Run(command);
    if (reply.ok() || !redirection_ || hops == 2) return reply;
  }
}

absl::Status RedisConnection::Send(RedisCommand command) {
  GCS_RETURN_IF_ERROR(Connect());
  if (sentinels_) {
    GCS_ASSIGN_OR_RETURN(const HostPort primary, sentinels_->primary());
    if (!IsSame(primary, address_)) {
      return Disconnect(Exhausted("Redis's primary is now at ", primary.ToString()));
    }
  }
  if (must_ask_) link_->Send({"ASKING"});
  link_->Send(command);
  return absl::OkStatus();
}

absl::Status RedisConnection::SendNow(RedisCommand command) {
  GCS_RETURN_IF_ERROR(Send(command));
  const absl::Status status = link_->Flush();
  return status.ok() ? status : Disconnect(Lost(status));
}

absl::StatusOr<RedisReply> RedisConnection::Receive() {
  absl::StatusOr<RedisReply> reply = link_->Receive();
  if (must_ask_ && reply.ok()) reply = link_->Receive();
  if (!reply.ok()) return Disconnect(Lost(reply.status()));
  if (!reply->is_error()) return reply;
  redirection_ = RedisRedirection::Parse(reply->text());
  if (redirection_ && redirection_->address.host.empty())
    redirection_->address.host = address_.host;
  return Disconnect(FromErrorReply(reply->text()));
}

absl::Status RedisConnection::CheckAllowed(
    absl::Span<const std::vector<absl::string_view>> commands) {
  GCS_RETURN_IF_ERROR(Connect());
  for (const RedisCommand command : commands) link_->Send(command);
  std::vector<absl::string_view> denied;
  std::vector<absl::string_view> unknown;
  std::string reason;
  for (const RedisCommand command : commands) {
    const absl::StatusOr<RedisReply> reply = link_->Receive();
    if (!reply.ok()) return Disconnect(Lost(reply.status()));
    const std::string error = reply->is_error() ? absl::AsciiStrToLower(reply->text()) : "";
    if (error.starts_with("noperm")) {
      denied.push_back(command[0]);
      reason = Printable(reply->text());
    }
    if (error.starts_with("err unknown command")) unknown.push_back(command[0]);
  }
  if (!unknown.empty()) return FailedPrecondition("Redis lacks ", absl::StrJoin(unknown, ", "));
  if (denied.empty()) return absl::OkStatus();
  return Error(absl::StatusCode::kPermissionDenied, "Redis does not let this user run ",
               absl::StrJoin(denied, ", "), "; it answered: ", reason);
}

absl::Status RedisConnection::Connect() {
  if (connected()) return absl::OkStatus();
  const std::optional<RedisRedirection> redirection = std::exchange(redirection_, std::nullopt);
  must_ask_ = redirection && redirection->must_ask;
  const absl::Status status = redirection ? ConnectTo(redirection->address) : ConnectToPrimary();
  return status.ok() ? status : Disconnect(status);
}

absl::Status RedisConnection::ConnectToPrimary() {
  if (!url_.primary_name.empty()) {
    if (!sentinels_) sentinels_ = std::make_unique<RedisSentinels>(url_);
    GCS_ASSIGN_OR_RETURN(const HostPort primary, sentinels_->primary());
    return ConnectTo(primary);
  }
  absl::Status status;
  for (size_t left = nodes_.size(); left > 0; --left) {
    // The next connection starts at the next node, in case this one takes it and then hangs.
    const HostPort node = nodes_.front();
    std::ranges::rotate(nodes_, nodes_.begin() + 1);
    status = ConnectTo(node);
    if (status.ok()) break;
  }
  return status;
}

absl::Status RedisConnection::ConnectTo(const HostPort& address) {
  absl::StatusOr<Socket> socket = Socket::Connect(address, url_.tls, kPatience);
  if (!socket.ok()) return Within("cannot reach Redis", socket.status());
  link_.emplace(*std::move(socket));
  address_ = address;
  absl::Status login = LogIn();
  if (!login.ok() && !connected()) return login;
  GCS_ASSIGN_OR_RETURN(const RedisReply info, Ask({"INFO"}));
  facts_ = RedisFacts::Parse(info.text());
  // A Sentinel need not have the password of what it watches.
  if (facts_.mode == "sentinel" && !sentinels_) return AdoptSentinel();
  GCS_RETURN_IF_ERROR(login);
  // Only a user who may never ask does without the facts.
  if (info.is_error() && !absl::IsPermissionDenied(FromErrorReply(info.text())) &&
      !absl::IsUnavailable(FromErrorReply(info.text()))) {
    return FromErrorReply(info.text());
  }
  if (facts_.mode == "cluster") return LearnOtherNodes();
  if (facts_.role != "slave") return absl::OkStatus();
  return Exhausted("the Redis at ", address.ToString(), " is a read-only replica");
}

absl::Status RedisConnection::LogIn() {
  GCS_ASSIGN_OR_RETURN(const RedisLogin login, url_.Login());
  if (url_.user.empty() && login.password.empty()) return absl::OkStatus();
  GCS_ASSIGN_OR_RETURN(const RedisReply reply, url_.user.empty()
                                                   ? Ask({"AUTH", login.password})
                                                   : Ask({"AUTH", login.user, login.password}));
  return reply.is_error() ? FromErrorReply(reply.text()) : absl::OkStatus();
}

absl::Status RedisConnection::LearnOtherNodes() {
  GCS_ASSIGN_OR_RETURN(const RedisReply ranges, Ask({"CLUSTER", "SLOTS"}));
  if (ranges.size() == 0) return absl::OkStatus();
  std::vector<HostPort> nodes = url_.addresses;
  for (size_t range = 0; range < ranges.size(); ++range) {
    for (size_t i = 2; i < ranges[range].size() && nodes.size() < kMaxNodes; ++i) {
      const RedisReply listed = ranges[range][i];
      const HostPort node{listed[0].text().empty() ? address_.host : std::string(listed[0].text()),
                          static_cast<int>(listed[1].integer())};
      if (std::ranges::none_of(nodes, std::bind_front(IsSame, node))) nodes.push_back(node);
    }
  }
  const auto next = std::ranges::find_if(nodes, std::bind_front(IsSame, nodes_.front()));
  std::ranges::rotate(nodes, next);
  nodes_ = std::move(nodes);
  return absl::OkStatus();
}

absl::Status RedisConnection::AdoptSentinel() {
  if (!url_.may_be_sentinel) {
    return FailedPrecondition("this is a Sentinel; write redis+sentinel://HOST:PORT/NAME");
  }
  GCS_ASSIGN_OR_RETURN(const RedisReply primaries, Ask({"SENTINEL", "MASTERS"}));
  url_.primary_name = primaries.size() == 1 ? std::string(primaries[0].Field("name")) : "";
  if (!url_.primary_name.empty()) return ConnectToPrimary();
  return Unavailable("the Sentinel watches ", primaries.size(), " primaries, not one");
}

absl::StatusOr<RedisReply> RedisConnection::Ask(RedisCommand command) {
  absl::StatusOr<RedisReply> reply = link_->Run(command);
  if (!reply.ok()) return Disconnect(Lost(reply.status()));
  return reply;
}

absl::Status RedisConnection::Disconnect(absl::Status cause) {
  link_.reset();
  return cause;
}

}  // namespace gcs::storage
