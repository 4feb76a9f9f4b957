#pragma once

#include <array>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "server/state/change_log.h"
#include "server/state/database.h"
#include "server/state/feed.h"

namespace gcs::state {

// Subscriptions to a database's watchable tables. A subscription first reads a snapshot of its
// table, and after that is only a position in the change log. The hub logs each change as it
// becomes durable, and wakes just the feeds that it concerns. It belongs to the loop, and must
// outlive its feeds.
class WatchHub {
 public:
  // Create it when nothing is pending.
  WatchHub(Database& database, uint64_t history_id, size_t log_bytes);

  // Without a cursor, the feed yields a snapshot, SYNCED, and then every later change. With one, it
  // yields SYNCED and every change from there on. Whenever changes that it needs are gone, it
  // yields GAP and starts again with a snapshot.
  std::unique_ptr<Feed> Watch(Selector selector, const v1::Cursor* resume_from);

  const ChangeLog& log() const { return log_; }

 private:
  class TableFeed;

  // Orders feeds by age, so that a run does not depend on their addresses.
  struct Older {
    bool operator()(const TableFeed* a, const TableFeed* b) const;
  };
  using FeedSet = std::set<TableFeed*, Older>;

  using FeedsByName = absl::flat_hash_map<std::string, FeedSet>;

  // One table's feeds, each filed under something that every row of its selector has.
  struct Audience {
    FeedsByName by_key;
    FeedsByName by_index_key;
    FeedsByName by_prefix;
    // For each length, how many feeds have a prefix of it.
    std::map<size_t, size_t> prefix_lengths;
  };

  void OnDurable(const Change& change);

  Database& database_;
  ChangeLog log_;
  std::array<Audience, kMaxTables> audiences_;
  // The feeds that hold a snapshot, by its revision.
  std::multimap<Revision, TableFeed*> snapshots_;
  uint64_t feeds_made_ = 0;
};

}  // namespace gcs::state
