#include <iostream>
#include <map>

#include "base/bytes.h"
#include "cli/commands/commands.h"

namespace gcs::cli {
namespace {

// Each asks `gcsctl __complete WORD…`, and falls back on the names of files.
constexpr char kBash[] = R"sh(_gcsctl() {
  mapfile -t COMPREPLY < <("$1" __complete "${COMP_WORDS[@]:1:COMP_CWORD}")
}
complete -o default -F _gcsctl gcsctl
)sh";

constexpr char kZsh[] = R"sh(#compdef gcsctl
_gcsctl() {
  compadd -- ${(f)"$(${words[1]} __complete "${(@)words[2,CURRENT]}")"} || _files
}
if [[ $funcstack[1] == _gcsctl ]]; then _gcsctl; else compdef _gcsctl gcsctl; fi
)sh";

constexpr char kFish[] = R"sh(function __gcsctl_complete
  set -l begun (commandline -ct)
  gcsctl __complete (commandline -opc)[2..] "$begun"
end
complete -c gcsctl -a '(__gcsctl_complete)'
)sh";

}  // namespace

void AddCompletionCommands(App& app) {
  std::string& shell = app.Make<std::string>();
  const auto print = [&shell] {
    const std::map<std::string, const char*> scripts = {
        {"bash", kBash}, {"zsh", kZsh}, {"fish", kFish}};
    if (!scripts.contains(shell)) return Invalid(Quoted(shell), " is not bash, zsh or fish");
    std::cout << scripts.at(shell);
    return absl::OkStatus();
  };
  app.AddLocal(app.root(), "completion", "Print a script that has a shell complete commands", print)
      .Required("shell", "bash, zsh or fish", Into(shell));
}

}  // namespace gcs::cli
