#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"

// The other programs that gcsctl runs. A `program` is looked for on PATH unless it has a slash, and
// its `arguments` begin with the name that it runs under.
namespace gcs::cli {

// Runs it to its end, and returns its standard output. It is an error if it does not exit with 0.
absl::StatusOr<std::string> OutputOf(const std::string& program,
                                     const std::vector<std::string>& arguments);

// A program that runs beside this one, and is killed when this is destroyed.
class Subprocess {
 public:
  Subprocess() = default;
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess();

  // Returns its standard output, once it has closed that.
  absl::StatusOr<std::string> Start(const std::string& program,
                                    const std::vector<std::string>& arguments);

 private:
  friend absl::StatusOr<std::string> OutputOf(const std::string&, const std::vector<std::string>&);

  pid_t id_ = 0;
};

// The directory that this program is in.
std::string OwnDirectory();
// The gcsd that belongs with this program.
absl::StatusOr<std::string> FindGcsd();

}  // namespace gcs::cli
