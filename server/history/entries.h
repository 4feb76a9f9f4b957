#pragma once

#include <string>

#include "server/state/table.h"
#include "storage/history/frame.h"

// The server's changes as a history's entries.
namespace gcs::history {

// Without its time and its writer. It points into the change.
Entry EntryOf(const state::Change& change);

// Null stands for a writer that is not known, which is the empty text.
std::string EncodeWriter(const state::Writer* writer);
state::Writer DecodeWriter(absl::string_view encoded);

// The same entries, without all that is opaque to the server and so may be a secret: values,
// payloads, results, actors' checkpoints and jobs' metadata.
std::string WithoutValues(absl::string_view entries);

}  // namespace gcs::history
