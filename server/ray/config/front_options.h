#pragma once

#include <optional>
#include <string>

#include "server/ray/config/settings.h"
#include "server/state/database.h"

namespace gcs::ray {

// What the server's own start says of how it is to serve Ray.
struct FrontOptions {
  // Those of the Ray that started this server. Without them, the stored ones or the defaults apply.
  std::optional<Settings> settings{};
  std::string log_directory{};
  // The node of the head that has started this server. Older releases do not tell its id.
  std::string head_id{};
  std::string head_host{};
  // How long the head may be silent before a spare replaces it.
  absl::Duration head_timeout = absl::Seconds(2);
  // Whether this server asks its callers for a token.
  bool has_token = false;
  bool has_tls = false;
  // How many threads share the work on the network.
  size_t network_threads = 1;
};

// Of Ray's row in kSettings.
inline constexpr char kSettingsKey[] = "ray";

// The settings under which a server with these options serves the store. It is an error if they
// would have it misread the store.
absl::StatusOr<Settings> ChooseSettings(const state::Database& durable,
                                        const FrontOptions& options);

}  // namespace gcs::ray
