#include "server/ray/pubsub/event_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/log.h"
#include "server/ray/convert/wire.h"

namespace gcs::ray {

void EventFile::AppendError(const control::Environment& env, const std::string& label,
                            const std::string& message,
                            const std::map<std::string, std::string>& fields) {
  constexpr size_t kEventIdBytes = 18;
  char host[HOST_NAME_MAX + 1] = {};
  gethostname(host, HOST_NAME_MAX);
  const nlohmann::json event = {{"timestamp", absl::ToUnixSeconds(env.loop.Now())},
                                {"severity", "ERROR"},
                                {"label", label},
                                {"event_id", Hex(env.random.Bytes(kEventIdBytes))},
                                {"source_type", "GCS"},
                                {"host_name", host},
                                {"pid", std::to_string(getpid())},
                                {"message", message},
                                {"custom_fields", fields}};
  const bool is_taken = thread_.Post([directory = directory_, event] {
    mkdir(directory.c_str(), 0777);
    std::ofstream file(directory + "/event_GCS.log", std::ios::app);
    file << event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
    if (!file.flush()) Log(Severity::kWarning, "cannot write an event under ", directory);
  });
  if (!is_taken) Log(Severity::kWarning, "an event is dropped, since its file is blocked");
}

}  // namespace gcs::ray
