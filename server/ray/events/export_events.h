#pragma once

#include "server/engine/record_events.h"
#include "server/ray/raylet/shared.h"

namespace gcs::ray {

class AggregatorSink;
class FileSink;

// Turns the durable changes of Ray's records into its export events, if they are asked for. They go
// to the head's aggregator or else to files. It belongs to the loop.
class ExportEvents {
 public:
  // Without a `log_directory` no files are written.
  ExportEvents(const Shared& shared, PeerTransport& transport, const std::string& log_directory);
  ~ExportEvents();

  // For each live node, also at a takeover.
  void OnNodeAppeared(const v1::Node& node);

  void OnNode(const control::NodeEvent& change);
  void OnActor(const control::ActorEvent& change);
  void OnJob(const control::JobEvent& change);
  void OnWorker(const control::WorkerEvent& change);

  // As AggregatorSink::Close. `done` may run before this returns.
  void Close(Work done);

  uint64_t dropped() const;

 private:
  const Shared shared_;
  // Each is null if it is off.
  std::unique_ptr<AggregatorSink> aggregator_;
  std::unique_ptr<FileSink> node_file_;
  std::unique_ptr<FileSink> actor_file_;
  std::unique_ptr<FileSink> job_file_;
};

}  // namespace gcs::ray
