#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/async/event_loop.h"
#include "storage/backend.h"

namespace gcs::storage {

// What a memory backend has been given, for the next one to load.
struct MemoryContents {
  void Apply(const Batch& batch);

  std::map<std::string, std::string> records;
  Revision revision = 0;
};

// Without `contents`, nobody could ever load the records, so no second copy of them is kept.
std::unique_ptr<Backend> OpenMemory(EventLoop& loop, MemoryContents* contents = nullptr);

}  // namespace gcs::storage
