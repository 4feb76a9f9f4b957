#include "server/ray/raylet/sync_log.h"

#include "base/limits.h"

namespace gcs::ray {
namespace {

// Larger chunks compress better, but each node is sent the rest of its own chunk uncompressed.
constexpr size_t kChunkMessages = 16;
constexpr size_t kChunkBytes = 32 * kKiB;
// Compressing less would gain too little, and more would hold up the loop.
constexpr size_t kLeastCompressed = 2 * kKiB;
constexpr size_t kMostCompressed = 256 * kKiB;

}  // namespace

void SyncLog::Put(Message message) {
  const auto [place, is_new] = pending_places_.try_emplace(message.subject);
  if (is_new) place->second = pending_.emplace(pending_.end());
  *place->second = std::move(message);
}

void SyncLog::Erase(const Subject& subject) {
  if (const auto place = pending_places_.extract(subject)) pending_.erase(place.mapped());
  to_publish_ = std::min(to_publish_, pending_.size());
  Unpublish(subject);
}

void SyncLog::Step() {
  if (to_publish_ > 0) return PublishChunk();
  Compress(chunks_.at(uncompressed_.extract(uncompressed_.begin()).value()));
}

void SyncLog::PublishChunk() {
  Chunk chunk;
  for (size_t bytes = 0;
       to_publish_ > 0 && chunk.messages.size() < kChunkMessages && bytes < kChunkBytes;
       --to_publish_) {
    const auto& [number, message] =
        chunk.messages.emplace_back(++last_number_, std::move(pending_.front()));
    pending_.pop_front();
    pending_places_.erase(message.subject);
    Unpublish(message.subject);
    numbers_[message.subject] = number;
    known_[message.subject.first].insert(number);
    known_[message.teller].insert(number);
    bytes += message.encoded.size();
  }
  chunks_[last_number_] = std::move(chunk);
  if (compresses_) uncompressed_.insert(last_number_);
}

void SyncLog::Compress(Chunk& chunk) {
  size_t size = 0;
  for (const auto& [number, message] : chunk.messages) size += message.encoded.size();
  if (size < kLeastCompressed || size > kMostCompressed) return;
  std::string plain;
  plain.reserve(size);
  for (const auto& [number, message] : chunk.messages)
    plain.append(reinterpret_cast<const char*>(message.encoded.begin()), message.encoded.size());
  chunk.deflated = rpc::Deflate(plain);
}

void SyncLog::Unpublish(const Subject& subject) {
  const auto listed = numbers_.extract(subject);
  if (!listed) return;
  const uint64_t number = listed.mapped();
  const auto chunk = chunks_.lower_bound(number);
  auto& messages = chunk->second.messages;
  const auto gone = std::ranges::find(messages, number, &std::pair<uint64_t, Message>::first);
  for (const std::string& node_id : {std::cref(subject.first), std::cref(gone->second.teller)}) {
    const auto known = known_.find(node_id);
    if (known == known_.end()) continue;
    known->second.erase(number);
    if (known->second.empty()) known_.erase(known);
  }
  messages.erase(gone);
  chunk->second.deflated.reset();
  if (messages.empty()) {
    uncompressed_.erase(chunk->first);
    chunks_.erase(chunk);
  } else if (compresses_) {
    uncompressed_.insert(chunk->first);
  }
}

void SyncLog::Read(const std::string& node_id, uint64_t& position, size_t enough,
                   rpc::MessageJoiner& batch) const {
  const absl::btree_set<uint64_t> none;
  const auto listed = known_.find(node_id);
  const absl::btree_set<uint64_t>& known = listed == known_.end() ? none : listed->second;
  auto next_known = known.upper_bound(position);
  for (auto at = chunks_.upper_bound(position); at != chunks_.end(); ++at) {
    const auto& [end, chunk] = *at;
    if (batch.plain_size() >= enough) return;
    if (chunk.deflated && (next_known == known.end() || *next_known > end) &&
        chunk.messages.front().first > position) {
      batch.Add(*chunk.deflated);
    } else {
      for (const auto& [number, message] : chunk.messages) {
        if (number <= position) continue;
        if (batch.plain_size() >= enough) return;
        position = number;
        next_known != known.end() && *next_known == number ? void(++next_known)
                                                           : batch.Add(message.encoded);
      }
    }
    position = end;
  }
  position = last_number_;
}

}  // namespace gcs::ray
