#include "server/state/stored.h"

#include "base/bytes.h"
#include "base/status.h"

namespace gcs::state {

void AddTo(storage::Batch& batch, const Change& change, std::string& scratch) {
  scratch.assign(1, static_cast<char>(change.table->id));
  scratch.append(change.key().data(), change.key().size());
  if (change.after) {
    batch.Put(scratch, BigEndian(change.after.revision()), change.after.value());
  } else {
    batch.Erase(scratch, BigEndian(change.revision));
  }
  batch.revision = change.revision;
}

absl::StatusOr<Database::Stored> Decode(const storage::Batch::Write& write) {
  constexpr size_t kRevisionBytes = 8;
  const absl::string_view bytes = write.value.value_or(write.note);
  if (write.key.empty() || (write.value && bytes.size() < kRevisionBytes)) {
    return DataLoss("record ", Quoted(write.key), " is cut short");
  }
  Database::Stored stored{static_cast<uint8_t>(write.key[0]), write.key.substr(1),
                          bytes.size() < kRevisionBytes ? 0 : FromBigEndian(bytes), std::nullopt};
  if (write.value) stored.value = bytes.substr(kRevisionBytes);
  return stored;
}

}  // namespace gcs::state
