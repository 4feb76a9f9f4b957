#pragma once

#include <map>
#include <memory>
#include <optional>

#include "accessors/term.h"
#include "client/internal/connection.h"

namespace gcs::client {

class Engine;

// What is to be kept alive, and how.
struct Renewal {
  // Such as "node a". It must not be shortened, since End goes by it.
  std::string subject;
  Call call;
  absl::Duration length;
  // On the loop's clock: no later than the server began the term.
  absl::Duration start;
  // Sees each answer, and returns whether the term is over. By default, that is if IsGone.
  std::function<bool(const absl::Status&, const std::string& reply)> judge{};
  // The term that this one lapses and ends with, as a lease does with its node.
  std::optional<Term> within{};
};

// Whether the server has answered a renewal by saying that there is nothing left to renew.
inline bool IsGone(const absl::Status& status) {
  return absl::IsFailedPrecondition(status) || absl::IsNotFound(status);
}

// Renews terms, and times them. A term counts from when its last confirmed renewal was sent, and
// the server's from when that arrived, so ours runs out first. It lives on the client's loop, so a
// busy application does not make the renewals late.
class Terms {
 public:
  Terms(EventLoop& loop, Engine& engine);
  ~Terms();

  Term Start(Renewal renewal);
  void End(const std::string& subject, const absl::Status& why);
  // For a client that is being destroyed.
  void EndAll();

 private:
  class Source;
  struct Entry;
  using Entries = std::multimap<std::string, std::unique_ptr<Entry>>;

  void Advance(Entries::iterator at);
  void OnReply(Entries::iterator at, absl::Duration sent, const absl::Status& status,
               const std::string& reply);
  void End(Entries::iterator at, const absl::Status& why);
  void Announce(const Entry& entry, Source& source, TermState state, absl::Status why);

  EventLoop& loop_;
  Engine& engine_;
  Entries entries_;
};

}  // namespace gcs::client
