#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>

namespace gcs::ray {

// A published message, encoded once as a poll reply that holds just it. Several in a row make a
// reply that holds them all.
struct Letter {
  int64_t sequence;
  std::string encoded;
};

// The letters that one subscriber has not acknowledged, oldest first.
class Mailbox {
 public:
  void Add(std::shared_ptr<const Letter> letter) {
    bytes_ += Cost(*letter);
    letters_.push_back(std::move(letter));
  }

  void DropThrough(int64_t sequence) {
    while (!letters_.empty() && letters_.front()->sequence <= sequence) DropOldest();
  }

  // Keeps at least the newest.
  void ShrinkTo(size_t bytes) {
    while (bytes_ > bytes && letters_.size() > 1) DropOldest();
  }

  const std::deque<std::shared_ptr<const Letter>>& letters() const { return letters_; }
  bool empty() const { return letters_.empty(); }
  size_t bytes() const { return bytes_; }

 private:
  static size_t Cost(const Letter& letter) { return 96 + letter.encoded.size(); }

  void DropOldest() {
    bytes_ -= Cost(*letters_.front());
    letters_.pop_front();
  }

  std::deque<std::shared_ptr<const Letter>> letters_;
  size_t bytes_ = 0;
};

}  // namespace gcs::ray
