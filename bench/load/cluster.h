#pragma once

#include "bench/load/simulated_raylet.h"

namespace gcs::bench {

// Starts `count` raylets, each with a port and a connection of its own, and job 1. Returns once the
// observers know all the others and their resources.
absl::StatusOr<Cluster*> StartCluster(const Arguments& arguments, Link& driver);

// Of job 1. It is on the first node.
wire::Address DriverOf(const Cluster& cluster);

// Blocks until the condition holds, or for far longer than any server should need.
absl::Status AwaitCount(const std::atomic<uint64_t>& count, uint64_t wanted);

}  // namespace gcs::bench
