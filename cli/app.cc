#include "cli/app.h"

#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/environment.h"
#include "client/gcs_client.h"
#include "net/token.h"

namespace gcs::cli {
namespace {

int ExitCode(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kOk:
      return 0;
    case absl::StatusCode::kInvalidArgument:
      return Command::kUsageError;
    case absl::StatusCode::kNotFound:
    case absl::StatusCode::kOutOfRange:
      return 3;
    case absl::StatusCode::kAlreadyExists:
    case absl::StatusCode::kAborted:
    case absl::StatusCode::kFailedPrecondition:
      return 4;
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kDeadlineExceeded:
      return 5;
    case absl::StatusCode::kUnauthenticated:
    case absl::StatusCode::kPermissionDenied:
      return 6;
    default:
      return 1;
  }
}

constexpr char kNotes[] =
    R"(Write a binary id or key as 0x and its hex digits. The start of an id is enough if only one
id starts so. Every command's --help has an example.

Exit codes: 0 done, 1 failed, 2 bad usage, 3 not found, 4 a condition did not hold,
5 no server or no answer in time, 6 access refused.)";

}  // namespace

App::App() : root_("gcsctl", "Reads and changes a Global Control Store.") {
  client_options_.name = "gcsctl";
  if (const std::string server = GetEnvironment("GCS_SERVER").value_or(""); !server.empty()) {
    client_options_.address = server;
  }
  client_options_.token =
      absl::StrCat(absl::StripAsciiWhitespace(GetEnvironment("GCS_TOKEN").value_or("")));
  client_options_.connect_timeout = absl::Seconds(2);
  root_.Note(kNotes)
      .Optional("--server",
                "HOST:PORT, or several with commas. Default: $GCS_SERVER or 127.0.0.1:7379",
                [this](const std::string& text) {
                  has_server_ = true;
                  return ParseValue(text, client_options_.address);
                })
      .Optional("--timeout", "For each call, and to find a server. Default: 30s and 2s",
                [this](const std::string& text) {
                  GCS_RETURN_IF_ERROR(ParseValue(text, client_options_.timeout));
                  client_options_.connect_timeout = client_options_.timeout;
                  has_timeout_ = true;
                  return absl::OkStatus();
                })
      .Optional("--token-file", "A file whose first line is the token. Default: $GCS_TOKEN",
                [this](const std::string& path) {
                  client_options_.token.clear();
                  client_options_.token_file = path;
                  return ReadToken(path).status();
                })
      .Optional("--tls-ca", "Use TLS, and trust this PEM file", Into(client_options_.tls.ca))
      .Optional("--tls-cert", "For a server that asks for one",
                Into(client_options_.tls.certificate))
      .Optional("--tls-key", "Its key", Into(client_options_.tls.key))
      .Flag("--exact-ids", "Never take an id for the start of another",
            [this] { ids_.RequireExact(); })
      .Optional("-o,--output", "table, wide or json. Default: table",
                [this](const std::string& text) {
                  if (text == "json") output_.set_form(Output::Form::kJson);
                  if (text == "wide") output_.set_form(Output::Form::kWide);
                  return text == "json" || text == "wide" || text == "table"
                             ? absl::OkStatus()
                             : Invalid("use table, wide or json");
                });
  past_.AddOptions(root_);
}

int App::Run(int argc, const char* const* argv) {
  if (argc > 1 && absl::string_view(argv[1]) == "__complete") {
    for (const std::string& word : root_.Complete({argv + 2, argv + argc}))
      std::cout << word << '\n';
    return 0;
  }
  if (const std::optional<int> exit_code = root_.Parse(argc, argv)) return *exit_code;
  absl::Status status = chosen_();
  if (!std::cout.flush()) status.Update(absl::InternalError("cannot write the output"));
  if (!status.ok()) Warn(status.message());
  return ExitCode(status);
}

Command App::Add(Command& parent, const std::string& name, const std::string& help, Action action) {
  return Declare(parent, name, help,
                 [this, action = std::move(action)] { return Connect(action); });
}

Command App::AddForOneServer(Command& parent, const std::string& name, const std::string& help,
                             Action action) {
  return Declare(parent, name, help, [this, action = std::move(action)] {
    client_options_.finds_leader = absl::StrContains(client_options_.address, ',');
    return Connect(action);
  });
}

absl::Status App::Connect(const Action& action) {
  if (has_server_ && past_.has_own_server()) return Invalid("give --server or --history, not both");
  // A large instant takes a while to load.
  if (past_.is_wanted()) client_options_.timeout = TimeoutOr(absl::Minutes(10));
  Subprocess own_server;
  GCS_RETURN_IF_ERROR(past_.StartServer(own_server, client_options_));
  GCS_ASSIGN_OR_RETURN(std::unique_ptr<Accessors> client, GcsClient::Connect(client_options_));
  std::unique_ptr<Accessors> past;
  if (past_.is_wanted()) {
    GCS_ASSIGN_OR_RETURN(past, past_.Enter(*client, output_));
  }
  Accessors& store = past ? *past : *client;
  GCS_RETURN_IF_ERROR(ids_.Complete(store.Admin()));
  return action(store);
}

Command App::AddLocal(Command& parent, const std::string& name, const std::string& help,
                      std::function<absl::Status()> action) {
  return Declare(parent, name, help, [this, action = std::move(action)] {
    return past_.is_wanted() ? Invalid("this command takes neither --at nor --history") : action();
  });
}

Command App::Declare(Command& parent, const std::string& name, const std::string& help,
                     std::function<absl::Status()> action) {
  return parent.Add(name, help).OnChosen([this, action = std::move(action)] { chosen_ = action; });
}

Command App::AddAnyWatch(Command& parent, const std::string& name, const std::string& help,
                         std::function<Subscription(Accessors&, StatusCallback)> subscribe) {
  const auto watch = [this, subscribe = std::move(subscribe)](Accessors& store) {
    subscribe_options_.on_error = [this](const absl::Status& error) {
      const Lock lock(mutex_);
      watch_error_ = error;
      mutex_.Notify();
    };
    Subscription subscription;
    GCS_RETURN_IF_ERROR(Await([&](auto done) { subscription = subscribe(store, done); }));
    const Lock lock(mutex_);
    while (changes_left_ > 0 && watch_error_.ok()) mutex_.Wait();
    return watch_error_;
  };
  return Add(parent, name, help, watch)
      .Optional("--count", "End after this many lines", Into(changes_left_))
      .Optional("--resume-from", "Continue from a cursor that `-o json` printed",
                IntoCursor(subscribe_options_.resume_from));
}

void App::CountChange(absl::FunctionRef<void()> print) {
  const Lock lock(mutex_);
  if (changes_left_ == 0) return;
  print();
  if (--changes_left_ == 0) mutex_.Notify();
}

Command PayloadOptions(Command command, std::optional<std::string>& payload) {
  return command.Optional("--payload", "", OnlyOnce(payload, IntoOptional(payload)))
      .Optional("--payload-file", "Or - for standard input",
                OnlyOnce(payload, IntoContent(payload)));
}

}  // namespace gcs::cli
