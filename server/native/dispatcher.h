#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "gcs/v1/session.pb.h"
#include "server/access/refusals.h"
#include "server/engine/environment.h"
#include "server/engine/receipts.h"
#include "server/engine/rule.h"
#include "server/engine/stats.h"
#include "server/native/fanout_batcher.h"

namespace gcs::rpc {

class History;
class Session;

// A rule, with a request and a reply that all its small calls reuse.
struct Method {
  const control::Rule* rule;
  control::CallTally* tally;
  std::unique_ptr<google::protobuf::Message> request{};
  std::unique_ptr<google::protobuf::Message> reply{};
};

// The methods of gcs.v1, and all else that their sessions and plain calls share. It belongs to the
// loop, and must outlive them.
class Dispatcher {
 public:
  // `background` parses, assembles and frees large messages, which would hold up the loop.
  Dispatcher(const control::Environment& env, const control::Tables& tables,
             const control::Rules& rules, control::Receipts& receipts, control::Stats& stats,
             Executor& background)
      : env_(env),
        tables_(tables),
        receipts_(receipts),
        stats_(stats),
        background_(background),
        fanout_(env.loop) {
    for (const control::Rule& rule : rules.all()) {
      Method& method = methods_.emplace_back(Method{&rule, &stats.calls[rule.method->full_name()]});
      method.request.reset(rule.request_prototype->New());
      if (rule.reply_prototype != nullptr) method.reply.reset(rule.reply_prototype->New());
    }
  }

  const control::Environment& env() const { return env_; }
  const control::Tables& tables() const { return tables_; }
  control::Receipts& receipts() { return receipts_; }
  control::Stats& stats() { return stats_; }
  access::Refusals& refusals() { return refusals_; }
  Executor& background() { return background_; }
  std::vector<Method>& methods() { return methods_; }

  FanoutBatcher& fanout() { return fanout_; }
  // Each session builds its frames in this, which saves allocations and stays in the cache.
  v1::ServerFrame& frame() { return frame_; }

  // Frees `garbage` off the loop.
  template <typename T>
  void Discard(T garbage) {
    background_.Post([garbage = std::move(garbage)] {});
  }

  // The open session of each client.
  absl::flat_hash_map<std::string, Session*>& sessions() { return sessions_; }

  // Those that are not part of a session.
  size_t& open_calls() { return open_calls_; }

  // Null if the server has none. It must last while the loop runs.
  History* history = nullptr;
  // Whether every call is about that, as with --history-from.
  bool serves_only_history = false;

 private:
  const control::Environment env_;
  const control::Tables& tables_;
  control::Receipts& receipts_;
  control::Stats& stats_;
  access::Refusals refusals_{env_.loop, stats_};
  Executor& background_;
  FanoutBatcher fanout_;
  v1::ServerFrame frame_;
  std::vector<Method> methods_;
  absl::flat_hash_map<std::string, Session*> sessions_;
  size_t open_calls_ = 0;
};

}  // namespace gcs::rpc
