#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "base/files.h"
#include "tests/support/matchers.h"
#include "tools/process/process.h"

namespace gcs::blob {

// The content of each file by its path. One that ends in a slash is an empty folder.
using Tree = std::map<std::string, std::string>;

inline void WriteTree(const std::filesystem::path& root, const Tree& tree) {
  for (const auto& [path, content] : tree) {
    std::filesystem::create_directories((root / path).parent_path());
    if (!path.ends_with('/')) Must(WriteFileSynced(root / path, content));
  }
}

inline Tree ReadTree(const std::filesystem::path& root) {
  Tree tree;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
    const std::string path = entry.path().lexically_relative(root);
    if (!entry.is_directory()) {
      tree[path] = Must(ReadFile(entry.path()));
    } else if (std::filesystem::is_empty(entry)) {
      tree[path + "/"] = "";
    }
  }
  return tree;
}

}  // namespace gcs::blob
