#include "base/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cmath>

#include "absl/strings/numbers.h"
#include "base/bytes.h"
#include "base/status.h"
#include "base/version.h"

namespace gcs {
namespace {

// CLI11 reads an argument such as "[a,b]" as a list of two. Such a one is hidden behind this
// character, which no real argument holds.
constexpr char kGuard = '\0';

CLI::Option* AddOption(CLI::App& app, const std::string& name, const std::string& help,
                       Command::Parser parse) {
  const auto take = [name, parse = std::move(parse)](const CLI::results_t& values) {
    for (const std::string& value : values) {
      const absl::Status status = parse(value.starts_with(kGuard) ? value.substr(1) : value);
      if (!status.ok()) throw CLI::ValidationError(name, std::string(status.message()));
    }
    return true;
  };
  return app.add_option(name, take, help)->type_name(name[0] == '-' ? "VALUE" : "");
}

}  // namespace

Command::Command(const std::string& name, const std::string& description)
    : app_(std::make_shared<CLI::App>(description, name)) {
  app_->set_version_flag("--version", absl::StrCat(name, " ", kVersion));
  app_->fallthrough();
}

Command Command::Add(const std::string& name, const std::string& description) {
  app_->require_subcommand(1);
  return Command({app_, app_->add_subcommand(name, description)->require_subcommand(0, 1)});
}

Command& Command::OnChosen(std::function<void()> action) {
  app_->final_callback(std::move(action));
  return *this;
}

Command& Command::Required(const std::string& name, const std::string& help, Parser parse) {
  AddOption(*app_, name, help, std::move(parse))->required();
  return *this;
}

Command& Command::Optional(const std::string& name, const std::string& help, Parser parse) {
  AddOption(*app_, name, help, std::move(parse));
  return *this;
}

Command& Command::Repeated(const std::string& name, const std::string& help, Parser parse) {
  CLI::Option* option = AddOption(*app_, name, help, std::move(parse));
  option->expected(1, -1)->take_all();
  if (name[0] == '-') {
    option->expected(1)->allow_extra_args(false);
  } else {
    option->required()->allow_extra_args();
  }
  return *this;
}

Command& Command::Flag(const std::string& name, const std::string& help,
                       std::function<void()> set) {
  app_->add_flag_callback(name, std::move(set), help);
  return *this;
}

std::optional<int> Command::Parse(int argc, const char* const* argv) {
  std::vector<std::string> reversed;
  for (int i = argc - 1; i > 0; --i) {
    reversed.push_back(std::string(argv[i][0] == '[' ? 1 : 0, kGuard) + argv[i]);
  }
  try {
    app_->parse(reversed);
    return std::nullopt;
  } catch (const CLI::Success& request) {
    return app_->exit(request);
  } catch (const CLI::ParseError& error) {
    // A mistyped command is reported as a missing one.
    const std::vector<std::string> unknown = app_->remaining(/*recurse=*/true);
    // What follows a flag's name or a URL's scheme might be a secret.
    const auto name = [](const std::string& text) {
      return text.substr(0, text.find_first_of("=:"));
    };
    const std::string problem =
        unknown.empty() ? error.what()
                        : Quoted(name(unknown.front())) + " is no command or option here";
    std::cerr << app_->get_name() << ": " << problem << " (see --help)\n";
    return kUsageError;
  }
}

absl::Status ParseValue(const std::string& text, std::string& value) {
  value = text;
  return absl::OkStatus();
}

absl::Status ParseValue(const std::string& text, uint64_t& value) {
  if (absl::SimpleAtoi(text, &value)) return absl::OkStatus();
  return Invalid(Quoted(text), " is not a whole number from 0");
}

absl::Status ParseValue(const std::string& text, int64_t& value) {
  if (absl::SimpleAtoi(text, &value)) return absl::OkStatus();
  return Invalid(Quoted(text), " is not a whole number");
}

absl::Status ParseValue(const std::string& text, double& value) {
  if (absl::SimpleAtod(text, &value) && std::isfinite(value)) return absl::OkStatus();
  return Invalid(Quoted(text), " is not a number");
}

absl::Status ParseValue(const std::string& text, absl::Duration& value) {
  if (absl::ParseDuration(text, &value) && value >= absl::Milliseconds(1) &&
      value != absl::InfiniteDuration()) {
    return absl::OkStatus();
  }
  return Invalid(Quoted(text), " is not a duration from 1ms, such as 500ms, 10s or 1h30m");
}

}  // namespace gcs
