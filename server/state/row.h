#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/string_view.h"
#include "storage/batch.h"

namespace gcs::state {

// Names one of a table's indexes.
enum class Index : char {};

// A value under which an index lists rows, such as "job 7". No index key is a prefix of another.
std::string IndexKey(Index index, absl::string_view value);
// What all index keys of one index start with.
std::string IndexPrefix(Index index);
// The size of the index key that `bytes` start with.
size_t IndexKeySize(absl::string_view bytes);
inline Index IndexOf(absl::string_view index_key) { return Index{index_key[0]}; }
inline absl::string_view IndexedValue(absl::string_view index_key) { return index_key.substr(3); }

// The index keys of one row. They are derived from its value, and never stored.
class IndexKeys {
 public:
  // An empty value is not indexed.
  void Add(Index index, absl::string_view value);
  absl::string_view packed() const { return packed_; }
  void Clear() { packed_.clear(); }

 private:
  std::string packed_;
};

// A shared handle to an immutable key and value, or to nothing. Any thread may hold one.
class Row {
 public:
  using IndexKeyList = absl::InlinedVector<absl::string_view, 8>;

  Row() = default;
  Row(absl::string_view key, Revision revision, absl::string_view value = {},
      absl::string_view packed_index_keys = {});
  Row(const Row& other) : data_(other.data_) {
    if (data_ != nullptr) data_->references.fetch_add(1, std::memory_order_relaxed);
  }
  Row(Row&& other) noexcept : data_(std::exchange(other.data_, nullptr)) {}
  Row& operator=(const Row& other) { return *this = Row(other); }
  Row& operator=(Row&& other) noexcept {
    std::swap(data_, other.data_);
    return *this;
  }
  ~Row() {
    if (data_ != nullptr) Release();
  }

  explicit operator bool() const { return data_ != nullptr; }

  absl::string_view key() const { return {text(), data_->key_size}; }
  absl::string_view value() const { return {text() + data_->key_size, data_->value_size}; }
  // The revision at which it was written.
  Revision revision() const { return data_->revision; }

  // These also work on an empty handle.
  void Prefetch() const {
    __builtin_prefetch(data_);
    if (data_ != nullptr) __builtin_prefetch(reinterpret_cast<const char*>(data_) + 64);
  }
  IndexKeyList index_keys() const;
  bool HasIndexKeyStartingWith(absl::string_view prefix) const;
  size_t bytes() const { return data_ == nullptr ? 0 : data_->key_size + data_->value_size; }

 private:
  // The key, the value and the index keys follow in the same allocation.
  struct Data {
    Revision revision;
    std::atomic<uint32_t> references;
    uint32_t key_size;
    uint32_t value_size;
    uint32_t index_keys_size;
  };

  const char* text() const { return reinterpret_cast<const char*>(data_ + 1); }
  absl::string_view packed_index_keys() const;
  void Release();

  Data* data_ = nullptr;
};

}  // namespace gcs::state
