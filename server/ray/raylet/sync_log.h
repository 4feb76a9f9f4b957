#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "server/transport/deflate.h"

namespace gcs::ray {

// The latest syncer message of each subject, for any number of readers. A reader is only a
// position, so a slow one costs no memory and skips what has been replaced.
//
// A message is pending until it is published. Published ones are numbered and kept in chunks, each
// of which is compressed once for all readers: the views of different nodes are much alike.
class SyncLog {
 public:
  // A node's id, and a type of message.
  using Subject = std::pair<std::string, int>;

  struct Message {
    Subject subject;
    // The node whose stream has brought it.
    std::string teller;
    // Ready to be written. Where there are batches, several in a row make one that holds them all.
    grpc::Slice encoded;
  };

  explicit SyncLog(bool compresses) : compresses_(compresses) {}

  // It takes the place of a pending message at once, and of a published one when it is published.
  void Put(Message message);
  void Erase(const Subject& subject);
  bool IsPending(const Subject& subject) const { return pending_places_.contains(subject); }
  bool has_pending() const { return !pending_.empty(); }

  // Has the steps below publish all that is pending now.
  void BeginPublishing() { to_publish_ = pending_.size(); }
  // Each step publishes or compresses one chunk. Reading works meanwhile, but costs more.
  bool has_steps() const { return to_publish_ > 0 || !uncompressed_.empty(); }
  void Step();

  bool HasNewsAfter(uint64_t position) const { return position < last_number_; }
  // Adds the messages after `position` that the node has neither made nor told, and moves that on.
  // It stops once the batch has `enough` bytes. Join the batch before the log changes.
  void Read(const std::string& node_id, uint64_t& position, size_t enough,
            rpc::MessageJoiner& batch) const;

 private:
  struct Chunk {
    std::vector<std::pair<uint64_t, Message>> messages;
    // Of just those messages.
    std::optional<rpc::DeflatedPiece> deflated;
  };

  void PublishChunk();
  static void Compress(Chunk& chunk);
  void Unpublish(const Subject& subject);

  const bool compresses_;
  std::list<Message> pending_;
  absl::flat_hash_map<Subject, std::list<Message>::iterator> pending_places_;
  size_t to_publish_ = 0;

  uint64_t last_number_ = 0;
  // By the last number that they were made with.
  absl::btree_map<uint64_t, Chunk> chunks_;
  absl::btree_set<uint64_t> uncompressed_;
  absl::flat_hash_map<Subject, uint64_t> numbers_;
  // The numbers of the messages that each node has made or told.
  absl::flat_hash_map<std::string, absl::btree_set<uint64_t>> known_;
};

}  // namespace gcs::ray
