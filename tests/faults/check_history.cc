// Checks the history of another language's client, which comes on standard input in the lines of
// History::WriteJsonLines.

#include <iostream>
#include <nlohmann/json.hpp>

#include "tests/faults/history.h"

namespace gcs {
namespace {

using nlohmann::json;

template <typename Enum>
std::optional<Enum> Named(const json& name, std::initializer_list<const char*> names) {
  const auto found = std::ranges::find(names, name.get<std::string>());
  return found == names.end() ? std::nullopt
                              : std::optional(static_cast<Enum>(found - names.begin()));
}

History::Value ValueOf(const json& line, const char* field) {
  const json value = line.value(field, json());
  return value.is_null() ? std::nullopt : History::Value(value);
}

History Read(std::istream& input) {
  using Operation = History::Operation;
  History history;
  for (std::string text; std::getline(input, text);) {
    const json line = json::parse(text);
    if (const auto kind = Named<Operation::Kind>(line.at("type"), {"read", "write", "swap"})) {
      const auto outcome =
          Named<Operation::Outcome>(line.at("outcome"), {"unknown", "done", "refused"});
      history.operations.push_back({line.at("client"), *kind, line.at("key"),
                                    ValueOf(line, "value"), ValueOf(line, "expected"),
                                    outcome.value(), line.at("called"), line.at("returned"),
                                    line.at("revision")});
    } else {
      const auto told = Named<History::Notification::Kind>(line.at("type"),
                                                           {"change", "gap", "restated", "synced"});
      history.notifications.push_back({line.at("client"), told.value(), line.at("key"),
                                       ValueOf(line, "value"), line.at("revision"),
                                       line.at("time")});
    }
  }
  return history;
}

}  // namespace
}  // namespace gcs

int main() try {
  const gcs::History history = gcs::Read(std::cin);
  absl::Status verdict = gcs::CheckLinearizable(history);
  verdict.Update(gcs::CheckSubscriptions(history));
  std::cout << verdict << "\n";
  return verdict.ok() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 2;
}
