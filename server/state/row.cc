#include "server/state/row.h"

#include <algorithm>
#include <new>

#include "absl/strings/match.h"
#include "base/bytes.h"

namespace gcs::state {

std::string IndexPrefix(Index index) { return {static_cast<char>(index)}; }

std::string IndexKey(Index index, absl::string_view value) {
  std::string index_key = IndexPrefix(index);
  AppendDelimited(value, index_key);
  return index_key;
}

size_t IndexKeySize(absl::string_view bytes) {
  return 3 + (static_cast<uint8_t>(bytes[1]) << 8 | static_cast<uint8_t>(bytes[2]));
}

void IndexKeys::Add(Index index, absl::string_view value) {
  if (value.empty()) return;
  packed_.push_back(static_cast<char>(index));
  AppendDelimited(value, packed_);
}

Row::Row(absl::string_view key, Revision revision, absl::string_view value,
         absl::string_view packed_index_keys) {
  void* memory =
      ::operator new(sizeof(Data) + key.size() + value.size() + packed_index_keys.size());
  data_ = new (memory)
      Data{revision, 1, static_cast<uint32_t>(key.size()), static_cast<uint32_t>(value.size()),
           static_cast<uint32_t>(packed_index_keys.size())};
  char* out = reinterpret_cast<char*>(data_ + 1);
  for (const absl::string_view part : {key, value, packed_index_keys}) {
    out = std::copy(part.begin(), part.end(), out);
  }
}

void Row::Release() {
  if (data_->references.fetch_sub(1, std::memory_order_acq_rel) == 1) ::operator delete(data_);
}

absl::string_view Row::packed_index_keys() const {
  if (data_ == nullptr) return {};
  return {text() + bytes(), data_->index_keys_size};
}

Row::IndexKeyList Row::index_keys() const {
  IndexKeyList list;
  for (absl::string_view rest = packed_index_keys(); !rest.empty();
       rest.remove_prefix(IndexKeySize(rest))) {
    list.push_back(rest.substr(0, IndexKeySize(rest)));
  }
  return list;
}

bool Row::HasIndexKeyStartingWith(absl::string_view prefix) const {
  for (absl::string_view rest = packed_index_keys(); !rest.empty();
       rest.remove_prefix(IndexKeySize(rest))) {
    if (absl::StartsWith(rest, prefix)) return true;
  }
  return false;
}

}  // namespace gcs::state
