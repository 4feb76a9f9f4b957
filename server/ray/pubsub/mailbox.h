#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>

namespace gcs::ray {

// A published message, encoded once as a poll reply that holds just it. Several in a row make a
// reply that holds them all.
struct EncodedMessage {
  int64_t sequence;
  std::string bytes;
};

// The messages that one subscriber has not acknowledged, oldest first. Mailboxes share them.
class Mailbox {
 public:
  void Add(std::shared_ptr<const EncodedMessage> encoded) {
    bytes_ += Cost(*encoded);
    messages_.push_back(std::move(encoded));
  }

  void DropThrough(int64_t sequence) {
    while (!messages_.empty() && messages_.front()->sequence <= sequence) DropOldest();
  }

  // Keeps at least the newest.
  void ShrinkTo(size_t bytes) {
    while (bytes_ > bytes && messages_.size() > 1) DropOldest();
  }

  const std::deque<std::shared_ptr<const EncodedMessage>>& messages() const { return messages_; }
  bool empty() const { return messages_.empty(); }
  size_t bytes() const { return bytes_; }

 private:
  static size_t Cost(const EncodedMessage& encoded) { return 96 + encoded.bytes.size(); }

  void DropOldest() {
    bytes_ -= Cost(*messages_.front());
    messages_.pop_front();
  }

  std::deque<std::shared_ptr<const EncodedMessage>> messages_;
  size_t bytes_ = 0;
};

}  // namespace gcs::ray
