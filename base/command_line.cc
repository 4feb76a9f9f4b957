#include "base/command_line.h"

#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cmath>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/bytes.h"
#include "base/environment.h"
#include "base/quantities.h"
#include "base/status.h"
#include "base/terminal_text.h"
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

std::string VariableOf(const std::string& prefix, const std::string& flag) {
  return prefix + absl::AsciiStrToUpper(absl::StrReplaceAll(flag, {{"-", "_"}}));
}

// Null if there is none.
const CLI::App* FindSubcommand(const CLI::App& app, absl::string_view name) {
  const auto found =
      app.get_subcommands([&](const CLI::App* one) { return one->get_name() == name; });
  return found.empty() ? nullptr : found.front();
}

// A command takes the options of those above it too, which CLI11's help would leave out.
class Help final : public CLI::Formatter {
 public:
  std::string make_footer(const CLI::App* app) const override {
    std::string footer;
    const CLI::App* parent = app->get_parent();
    for (; parent != nullptr && parent->get_parent() != nullptr; parent = parent->get_parent()) {
      for (const CLI::Option* option : parent->get_options()) {
        if (option != parent->get_help_ptr()) footer += make_option(option, false);
      }
    }
    if (!app->get_footer().empty()) absl::StrAppend(&footer, "\n", app->get_footer(), "\n");
    if (parent == nullptr) return footer;
    return absl::StrCat(footer, "\n`", parent->get_name(),
                        " --help` lists the options of all commands.\n");
  }
};

}  // namespace

Command::Command(const std::string& name, const std::string& description)
    : app_(std::make_shared<CLI::App>(description, name)) {
  app_->set_version_flag("--version", absl::StrCat(name, " ", kVersion));
  app_->fallthrough();
  app_->formatter(std::make_shared<Help>());
}

Command Command::Add(const std::string& name, const std::string& description) {
  app_->require_subcommand(1);
  CLI::App* added = app_->add_subcommand(name, description)->require_subcommand(0, 1);
  return Command({app_, added->footer("")});
}

Command Command::Find(const std::string& name) {
  return Command({app_, app_->get_subcommand(name)});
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

Command& Command::Note(const std::string& text) {
  app_->footer(text);
  return *this;
}

void Command::AddExample(const std::string& line) {
  const auto add_to = [&line](CLI::App& app) {
    app.footer((app.get_footer().empty() ? "Examples:" : app.get_footer()) + "\n  " + line);
  };
  CLI::App* app = app_.get();
  for (const absl::string_view word : absl::StrSplit(line, absl::ByAnyChar(" )"))) {
    if (FindSubcommand(*app, word) == nullptr) continue;
    app = app->get_subcommand(std::string(word));
    // A group shows the first example of its commands.
    if (app->get_footer().empty() || app->get_subcommands({}).empty()) add_to(*app);
  }
}

std::vector<std::string> Command::Complete(const std::vector<std::string>& words) const {
  const CLI::App* app = app_.get();
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    if (const CLI::App* below = FindSubcommand(*app, words[i])) app = below;
  }
  const std::string begun = words.empty() ? "" : words.back();
  std::set<std::string> names;
  for (const CLI::App* below : app->get_subcommands({})) names.insert(below->get_name());
  for (; app != nullptr && begun.starts_with('-'); app = app->get_parent()) {
    for (const CLI::Option* option : app->get_options()) {
      for (const std::string& name : option->get_lnames()) names.insert("--" + name);
    }
  }
  std::erase_if(names, [&](const std::string& name) { return !name.starts_with(begun); });
  return {names.begin(), names.end()};
}

absl::Status Command::ReadEnvironment(const std::string& prefix) {
  for (CLI::Option* option : app_->get_options()) {
    if (option->count() > 0 || option->get_lnames().empty() || option == app_->get_help_ptr() ||
        option == app_->get_version_ptr()) {
      continue;
    }
    const std::string flag = option->get_lnames().front();
    const std::string name = VariableOf(prefix, flag);
    std::string value = GetEnvironment(name).value_or("");
    if (value.empty()) continue;
    if (option->get_expected_max() == 0) {
      bool is_set = false;
      if (!absl::SimpleAtob(value, &is_set)) return Invalid(name, " must be 1 or 0");
      if (!is_set) continue;
      value = "true";
    }
    try {
      option->add_result(value)->run_callback();
    } catch (const CLI::Error& error) {
      return Invalid(name, absl::StripPrefix(error.what(), "--" + flag));
    }
  }
  return absl::OkStatus();
}

std::vector<std::string> Command::OtherVariables(const std::string& prefix) const {
  std::set<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::pair<std::string, std::string> variable =
        absl::StrSplit(*entry, absl::MaxSplits('=', 1));
    if (variable.first.starts_with(prefix) && !variable.second.empty())
      names.insert(variable.first);
  }
  for (const CLI::Option* option : app_->get_options()) {
    for (const std::string& flag : option->get_lnames()) names.erase(VariableOf(prefix, flag));
  }
  return {names.begin(), names.end()};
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
    std::cerr << app_->get_name() << ": " << EscapeControls(problem) << " (see --help)\n";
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
  value = ParseSpan(text).value_or(absl::ZeroDuration());
  if (value >= absl::Milliseconds(1)) return absl::OkStatus();
  return Invalid(Quoted(text), " is not a duration from 1ms, such as 500ms, 10s, 1h30m or 1d");
}

Command::Parser IntoBytes(uint64_t& target) {
  return [&target](const std::string& text) {
    const std::optional<uint64_t> bytes = ParseBytes(text);
    if (!bytes) return Invalid(Quoted(text), " is not a size, such as 65536, 64MiB or 8GB");
    target = *bytes;
    return absl::OkStatus();
  };
}

}  // namespace gcs
