#pragma once

#include "base/async/output_thread.h"
#include "server/engine/environment.h"

namespace gcs::ray {

// The file from which Ray's dashboard takes the server's events. It is written off the loop.
class EventFile {
 public:
  explicit EventFile(std::string directory) : directory_(std::move(directory)) {}

  void AppendError(const control::Environment& env, const std::string& label,
                   const std::string& message, const std::map<std::string, std::string>& fields);

 private:
  const std::string directory_;
  OutputThread thread_;
};

}  // namespace gcs::ray
