#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace CLI {
class App;
}

namespace gcs {

// Declares a program's commands and options. It wraps CLI11, which is slow to compile, so that one
// file includes that.
class Command {
 public:
  static constexpr int kUsageError = 2;

  // The program itself.
  Command(const std::string& name, const std::string& description);

  // Its parent's options may also come after it.
  Command Add(const std::string& name, const std::string& description);
  // One that has been added.
  Command Find(const std::string& name);
  // Called if this is the command that was chosen, once all is parsed.
  Command& OnChosen(std::function<void()> action);

  // A `name` without dashes is a positional argument. `parse` is called with each value.
  using Parser = std::function<absl::Status(const std::string&)>;
  Command& Required(const std::string& name, const std::string& help, Parser parse);
  Command& Optional(const std::string& name, const std::string& help, Parser parse);
  Command& Repeated(const std::string& name, const std::string& help, Parser parse);
  Command& Flag(const std::string& name, const std::string& help, std::function<void()> set);

  // Adds to the end of its help.
  Command& Note(const std::string& text);
  // Adds a line such as "gcsctl kv get greeting" to the help of the command that it names.
  void AddExample(const std::string& line);

  // The commands or options that may come after these words and begin as the last one does.
  std::vector<std::string> Complete(const std::vector<std::string>& words) const;

  // Sets each option that was not given from its variable, such as `prefix` and TOKEN_FILE for
  // --token-file. An empty one counts as absent.
  absl::Status ReadEnvironment(const std::string& prefix);
  // The variables with that prefix that are set and belong to no option.
  std::vector<std::string> OtherVariables(const std::string& prefix) const;

  // Returns the exit code if the program should end now: after --help, --version or an error.
  std::optional<int> Parse(int argc, const char* const* argv);

 private:
  explicit Command(std::shared_ptr<CLI::App> app) : app_(std::move(app)) {}

  std::shared_ptr<CLI::App> app_;
};

absl::Status ParseValue(const std::string& text, std::string& value);
absl::Status ParseValue(const std::string& text, uint64_t& value);
absl::Status ParseValue(const std::string& text, int64_t& value);
absl::Status ParseValue(const std::string& text, double& value);
// As ParseSpan takes it, and at least a millisecond.
absl::Status ParseValue(const std::string& text, absl::Duration& value);

template <typename T>
Command::Parser Into(T& target) {
  return [&target](const std::string& text) { return ParseValue(text, target); };
}
Command::Parser IntoBytes(uint64_t& target);

}  // namespace gcs
