#pragma once

#include <optional>

#include "accessors/accessors.h"
#include "base/command_line.h"
#include "cli/output/output.h"
#include "cli/subprocess.h"
#include "client/options.h"
#include "gcs/v1/common.pb.h"
#include "storage/blob/url.h"

namespace gcs::cli {

// --history and --at, with which any reading command shows the past.
class PastOptions {
 public:
  void AddOptions(Command& root);
  bool is_wanted() const { return history_ || at_; }
  bool has_own_server() const { return history_.has_value(); }

  // Only the server's program knows records' tables and rules. So for --history, this starts one
  // that serves the history to this process alone, and points `options` at it.
  absl::Status StartServer(Subprocess& server, ClientOptions& options) const;

  // The store as of the instant. On standard error it says which that is, and what the history
  // lacks. It has the output count ages from then.
  absl::StatusOr<std::unique_ptr<Accessors>> Enter(Accessors& store, Output& output) const;

 private:
  std::optional<blob::Url> history_;
  std::optional<v1::Instant> at_;
};

// A time as ParseInstant takes it, by this machine's clock and time zone.
Command::Parser IntoInstant(v1::Instant& instant);

}  // namespace gcs::cli
