#pragma once

#include <atomic>
#include <memory>

#include "base/async/output_thread.h"
#include "google/protobuf/message.h"
#include "server/engine/environment.h"

namespace gcs::ray {

// Appends one kind of export event to its file, as lines of JSON. They are formatted and written
// off the loop, and dropped while too many wait for that. Destroying it flushes them.
class FileSink {
 public:
  // `source` is such as EXPORT_ACTOR.
  FileSink(const control::Environment& env, const std::string& directory, std::string source);
  ~FileSink();

  void Add(std::unique_ptr<google::protobuf::Message> data);

  uint64_t dropped() const { return dropped_; }

 private:
  struct Event {
    std::string id;
    absl::Time time;
    std::unique_ptr<google::protobuf::Message> data;
    size_t bytes;
  };
  // The writer's part, which may outlive the sink.
  struct File {
    void Append(const std::vector<Event>& events) const;

    const std::string directory;
    const std::string source;
    std::atomic<size_t> waiting_bytes = 0;
  };

  void HandOver();

  const control::Environment env_;
  const std::shared_ptr<File> file_;
  std::vector<Event> collected_;
  uint64_t dropped_ = 0;
  Timer hand_over_;
  OutputThread thread_;
};

}  // namespace gcs::ray
