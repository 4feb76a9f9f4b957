#include "server/engine/large_values.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/status.h"
#include "server/engine/cleanups.h"

namespace gcs::control {
namespace {

std::string PointerKey(const state::TableSpec& table, absl::string_view key) {
  return std::string(1, static_cast<char>(table.id)).append(key.data(), key.size());
}

}  // namespace

void PutLargeValue(Context& context, const state::TableSpec& table, absl::string_view key,
                   absl::string_view value) {
  const std::optional<uint64_t> id = context.RequireStaged(value);
  if (!id) return;
  stored::LargeValue pointer;
  pointer.set_id(*id);
  pointer.set_size(value.size());
  context.txn.Put(kLargeValues, PointerKey(table, key), pointer);
  context.txn.Erase(kCleanups, MarkerKey(Cleanup::kLargeValue, BigEndian(*id)));
}

void EraseLargeValue(Context& context, const state::TableSpec& table, absl::string_view key) {
  if (!context.txn.Peek(kLargeValues).rows.Seek("").valid()) return;
  const std::string pointer_key = PointerKey(table, key);
  if (const auto pointer = context.txn.Get(kLargeValues, pointer_key)) {
    context.txn.Erase(kLargeValues, pointer_key);
    StartCleanup(context, Cleanup::kLargeValue, BigEndian(pointer->id()));
  }
}

absl::Status ReadLargeValue(Context& context, const state::TableSpec& table, absl::string_view key,
                            std::string& target) {
  const auto pointer = context.txn.Get(kLargeValues, PointerKey(table, key));
  std::vector<state::Row> chunks;
  size_t size = 0;
  if (pointer) {
    context.txn.Scan({&kChunks, BigEndian(pointer->id())}, "",
                     [&](const state::Row& chunk, absl::string_view /*position*/) {
                       size += chunks.emplace_back(chunk).value().size();
                       return true;
                     });
  }
  if (!pointer || size != pointer->size()) {
    return DataLoss("the store has lost chunks of the value of ", Quoted(key));
  }
  context.Defer(size, [chunks = std::move(chunks), size, &target] {
    target.reserve(size);
    for (const state::Row& chunk : chunks)
      target.append(chunk.value().data(), chunk.value().size());
  });
  return absl::OkStatus();
}

std::string CopyLargeValue(const state::Database& durable, const state::TableSpec& table,
                           absl::string_view key) {
  std::string value;
  if (const state::Row& pointer = durable.Find(kLargeValues, PointerKey(table, key))) {
    durable.ForEach({&kChunks, BigEndian(kLargeValues.Decode(pointer).id())},
                    [&](const state::Row& chunk) { absl::StrAppend(&value, chunk.value()); });
  }
  return value;
}

}  // namespace gcs::control
