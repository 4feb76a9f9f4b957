#pragma once

#include <unistd.h>

#include <iostream>
#include <string>

#include "base/status.h"
#include "base/terminal_text.h"

namespace gcs::cli {

inline bool CanAsk() { return isatty(STDIN_FILENO) != 0; }

// Asks whether to do the `deed`, such as "delete 3 keys". Anything but a yes is an error.
inline absl::Status Confirm(const std::string& deed) {
  if (!CanAsk()) return Invalid("this would ", deed, "; add --yes");
  std::cerr << "This will " << EscapeControls(deed) << ". Go on? [y/N] ";
  std::string answer;
  std::getline(std::cin, answer);
  return answer == "y" || answer == "yes" ? absl::OkStatus()
                                          : absl::CancelledError("nothing was deleted");
}

}  // namespace gcs::cli
