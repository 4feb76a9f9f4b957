#include "server/engine/large_values.h"

#include <algorithm>

#include "base/bytes.h"
#include "server/engine/cleanups.h"

namespace gcs::control {
namespace {

constexpr size_t kChunkBytes = 256 * kKiB;

std::string PointerKey(const state::TableSpec& table, absl::string_view key) {
  return std::string(1, static_cast<char>(table.id)).append(key.data(), key.size());
}

// Commits the chunks from `offset` on that fit in one transaction, and moves it past them.
void StageSome(World& world, StagedValue& value, size_t& offset) {
  Context context(world);
  if (offset == 0) {
    value.id = context.txn.revision();
    StartCleanup(context, Cleanup::kLargeValue, BigEndian(value.id));
  }
  for (; offset < value.source.size() && !context.txn.full(); offset += kChunkBytes) {
    context.txn.PutBytes(kChunks, BigEndian(value.id) + BigEndian(offset),
                         value.source.substr(offset, kChunkBytes));
  }
  context.Commit();
}

}  // namespace

void PutLargeValue(Context& context, const state::TableSpec& table, absl::string_view key,
                   absl::string_view value) {
  const auto staged = std::ranges::find_if(context.staged, [&](const StagedValue& candidate) {
    return candidate.source.data() == value.data();
  });
  if (staged == context.staged.end()) {
    context.unstaged.push_back({value});
    return;
  }
  stored::LargeValue pointer;
  pointer.set_id(staged->id);
  pointer.set_size(value.size());
  context.txn.Put(kLargeValues, PointerKey(table, key), pointer);
  context.txn.Erase(kCleanups, MarkerKey(Cleanup::kLargeValue, BigEndian(staged->id)));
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

std::string CopyLargeValue(const World& world, const state::TableSpec& table,
                           absl::string_view key) {
  std::string value;
  if (const state::Row& pointer = world.Find(kLargeValues, PointerKey(table, key))) {
    world.ForEach({&kChunks, BigEndian(kLargeValues.Decode(pointer).id())},
                  [&](const state::Row& chunk) { absl::StrAppend(&value, chunk.value()); });
  }
  return value;
}

StagedValue StageAtOnce(World& world, absl::string_view value) {
  StagedValue staged{value};
  for (size_t offset = 0; offset < value.size();) StageSome(world, staged, offset);
  return staged;
}

Upload::Upload(World& world, std::vector<StagedValue> values, Work done)
    : world_(world),
      values_(std::move(values)),
      done_(std::move(done)),
      step_(world.loop, [this] { Step(); }) {
  step_.FireSoon();
}

Upload::~Upload() {
  for (const StagedValue& value : values_) world_.uploads.erase(value.id);
}

void Upload::Step() {
  if (current_ == values_.size()) {
    std::exchange(done_, nullptr)();
    return;
  }
  StagedValue& value = values_[current_];
  StageSome(world_, value, offset_);
  world_.uploads.insert(value.id);
  if (offset_ >= value.source.size()) {
    ++current_;
    offset_ = 0;
  }
  world_.WhenStored(guard_.Wrap([this] { step_.FireSoon(); }));
}

}  // namespace gcs::control
