#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <string>

#include "gcs/v1/node.pb.h"
#include "server/entities/common/amounts.h"

namespace gcs::control {

// A live node, as a place for actors and bundles: what it has, and what of that is free.
struct NodeCapacity {
  int64_t Total(const std::string& resource) const { return Of(report.total(), resource); }

  // The last report, corrected by what the server has placed and released since.
  int64_t Available(const std::string& resource) const {
    const int64_t reported = Of(report.available(), resource) + held_at_report[resource];
    return std::min(reported, Total(resource)) - held[resource];
  }

  v1::Node node;
  v1::NodeResources report;
  // What the server has placed there, now and when the report came.
  Amounts held;
  Amounts held_at_report;

 private:
  static int64_t Of(const Amounts::Quantities& quantities, const std::string& resource) {
    const auto found = quantities.find(resource);
    return found == quantities.end() ? 0 : Amounts::Scale(found->second);
  }
};

}  // namespace gcs::control
