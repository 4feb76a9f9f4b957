#pragma once

#include <map>
#include <string>

#include "proto/json.h"
#include "server/http/loop_inspector.h"

// What the status page asks for, as JSON. Its shape is the page's own business. No value of a key
// and no payload is ever in it.
namespace gcs::http {

// One request of the page.
struct Query {
  // Empty if it is absent.
  std::string operator[](const std::string& name) const {
    const auto found = parameters.find(name);
    return found == parameters.end() ? "" : found->second;
  }
  // The instant that a parameter has, in the browser's time zone. Nothing if it is absent.
  absl::StatusOr<When> Instant(const std::string& name) const;
  // The one that the page shows.
  absl::StatusOr<When> ShownInstant() const;

  LoopInspector& inspector;
  const std::multimap<std::string, std::string>& parameters;
};

// In page_data.cc.
absl::StatusOr<Json> Overview(const Query& query);
absl::StatusOr<Json> Namespaces(const Query& query);

// In page_records.cc. A page comes from a bounded search, so it may be short and not the last.
absl::StatusOr<Json> Records(const Query& query);
// With the explanation that `gcsctl describe` gives.
absl::StatusOr<Json> Record(const Query& query);

// In page_history.cc. The first has the history's extent and gaps.
absl::StatusOr<Json> History(const Query& query);
absl::StatusOr<Json> Timeline(const Query& query);
// As Timeline, but of the last changes that are in memory, and so for any server.
absl::StatusOr<Json> Changes(const Query& query);

}  // namespace gcs::http
