#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "accessors/accessors.h"
#include "accessors/await.h"
#include "cli/arguments.h"
#include "cli/ids.h"
#include "cli/output/output.h"
#include "cli/past.h"
#include "cli/selection.h"
#include "client/options.h"

namespace gcs::cli {

// gcsctl: its global options, and the kinds of command from which the others are declared. A
// command's `call` gets the store once all arguments are parsed, and passes `done` to an accessor.
class App {
 public:
  using Action = std::function<absl::Status(Accessors& store)>;

  App();

  // Returns the exit code.
  int Run(int argc, const char* const* argv);

  Command& root() { return root_; }
  const Output& output() const { return output_; }
  Ids& ids() { return ids_; }
  // For a call that takes longer than most, unless --timeout is given.
  absl::Duration TimeoutOr(absl::Duration usual) const {
    return has_timeout_ ? client_options_.timeout : usual;
  }

  // A place for arguments that lasts as long as the app.
  template <typename T>
  T& Make() {
    const auto made = std::make_shared<T>();
    owned_.push_back(made);
    return *made;
  }

  Command Add(Command& parent, const std::string& name, const std::string& help, Action action);

  // For a command that, given just one address, concerns that server even if it is a standby.
  Command AddForOneServer(Command& parent, const std::string& name, const std::string& help,
                          Action action);

  // For a command that needs no server.
  Command AddLocal(Command& parent, const std::string& name, const std::string& help,
                   std::function<absl::Status()> action);

  // call(store, done), for a call that yields only a status.
  template <typename Call>
  Command AddPlain(Command& parent, const std::string& name, const std::string& help, Call call) {
    return Add(parent, name, help, [this, call](Accessors& store) {
      GCS_RETURN_IF_ERROR(Await([&](auto done) { call(store, done); }));
      output_.PrintResult({});
      return absl::OkStatus();
    });
  }

  // call(store, done), for a call that yields one T, which is printed as `field`.
  template <typename T = Revision, typename Call>
  Command AddWrite(Command& parent, const std::string& name, const std::string& help, Call call,
                   const char* field = "revision") {
    return Add(parent, name, help, [this, call, field](Accessors& store) {
      GCS_ASSIGN_OR_RETURN(const T result, Await<T>([&](auto done) { call(store, done); }));
      output_.PrintResult({{field, result}});
      return absl::OkStatus();
    });
  }

  // call(store, done)
  template <typename Record, typename Call>
  Command AddGet(Command& parent, const std::string& name, const std::string& help, Call call) {
    return Add(parent, name, help, [this, call](Accessors& store) {
      GCS_ASSIGN_OR_RETURN(const auto record, Await<Record>([&](auto done) { call(store, done); }));
      output_.PrintRecord(record);
      return absl::OkStatus();
    });
  }

  // call(store, page, done)
  template <typename Record, typename PageType = Page<Record>, typename Call>
  Command AddList(Command& parent, const std::string& name, const std::string& help,
                  const Columns& columns, Call call) {
    const auto list = [this, call, columns](Accessors& store) {
      std::vector<Record> records;
      PageOptions next;
      do {
        GCS_ASSIGN_OR_RETURN(PageType page,
                             Await<PageType>([&](auto done) { call(store, next, done); }));
        for (Record& record : page.items) {
          if (records.size() < selection_.limit() && selection_.Matches(record)) {
            records.push_back(std::move(record));
          }
        }
        next.token = std::move(page.next_token);
      } while (!next.token.empty() && records.size() < selection_.limit());
      output_.PrintList(records, columns);
      return absl::OkStatus();
    };
    return selection_.AddOptions(Add(parent, name, help, list), *Record::descriptor());
  }

  // call(store, options, on_change, done), which returns the subscription.
  template <typename Record, typename Call>
  Command AddWatch(Command& parent, const std::string& name, const std::string& help,
                   const Columns& columns, Call call) {
    return AddAnyWatch(parent, name, help, [this, call, columns](Accessors& store, auto done) {
      const ChangeCallback<Record> print = [this, columns](const Change<Record>& change) {
        CountChange([&] { output_.PrintChange(change, columns); });
      };
      return call(store, subscribe_options_, print, done);
    });
  }

  // Adds --job, --node and --state.
  template <typename Filter>
  Command FilterOptions(Command command, Filter& filter) {
    return command.Optional("--job", "A job's id", ids_.Any("jobs", filter.job_id))
        .Optional("--node", "A node's id", ids_.Any("nodes", filter.node_id))
        .Optional("--state", Choices<decltype(filter.state)>(), IntoEnum(filter.state));
  }

 private:
  absl::Status Connect(const Action& action);
  Command Declare(Command& parent, const std::string& name, const std::string& help,
                  std::function<absl::Status()> action);
  Command AddAnyWatch(Command& parent, const std::string& name, const std::string& help,
                      std::function<Subscription(Accessors&, StatusCallback)> subscribe);
  // Calls `print` unless --count is reached.
  void CountChange(absl::FunctionRef<void()> print);

  Command root_;
  ClientOptions client_options_;
  bool has_timeout_ = false;
  bool has_server_ = false;
  PastOptions past_;
  Output output_;
  Ids ids_;
  Selection selection_;
  std::function<absl::Status()> chosen_;
  std::vector<std::shared_ptr<void>> owned_;

  SubscribeOptions subscribe_options_;
  Mutex mutex_;
  uint64_t changes_left_ = UINT64_MAX;
  absl::Status watch_error_;
};

// Adds --if-revision.
inline Command IfRevisionOption(Command command, Revision& revision) {
  return command.Optional("--if-revision", "Only if the record is at this revision",
                          Into(revision));
}

// Adds --payload and --payload-file.
Command PayloadOptions(Command command, std::optional<std::string>& payload);

}  // namespace gcs::cli
