#pragma once

#include <functional>
#include <string>
#include <vector>

#include "accessors/admin_accessor.h"
#include "base/command_line.h"

namespace gcs::cli {

// Parses ids of which only the start may have been typed, and has the server complete them. A
// `table` is named as in v1::FindIdsRequest.
class Ids {
 public:
  // For a record that has to exist.
  Command::Parser Known(const char* table, std::string& id);
  // For one that need not. Only a binary id is completed, since text may be meant as it stands.
  Command::Parser Any(const char* table, std::string& id);
  Command::Parser Any(const char* table, std::vector<std::string>& ids);

  void RequireExact() { is_exact_ = true; }
  // Sets the ids that were parsed. INVALID_ARGUMENT if one could be several.
  absl::Status Complete(AdminAccessor& admin) const;

 private:
  struct Typed {
    const char* table;
    std::string text;
    bool completes_text;
    std::function<void(std::string)> set;
  };

  absl::StatusOr<std::string> Complete(AdminAccessor& admin, const Typed& typed) const;

  std::vector<Typed> typed_;
  bool is_exact_ = false;
};

}  // namespace gcs::cli
