#include <iostream>

#include "absl/strings/str_replace.h"
#include "accessors/admin_accessor.h"
#include "base/bytes.h"
#include "base/terminal_text.h"
#include "cli/commands/commands.h"
#include "proto/instant.h"

namespace gcs::cli {
namespace {

using Event = v1::HistoryEvent;

struct Arguments {
  v1::HistoryFilter filter;
  bool is_reversed = false;
};

// To the millisecond, so that --at takes it.
std::string TimeOf(const Event& event, absl::Time /*now*/) { return FormatTimeMs(event.time_ms()); }

std::string WriterOf(const Event& event, absl::Time /*now*/) {
  if (!event.identity().empty()) return event.identity();
  return event.client().empty() ? event.client_address() : event.client();
}

std::string DetailOf(const Event& event, absl::Time /*now*/) {
  const bool shows_namespace = event.kind() == Event::KIND_KEY && !event.namespace_().empty();
  if (shows_namespace) return "in the namespace " + Quoted(event.namespace_());
  return Abridged(absl::StrReplaceAll(event.detail(), {{"\n", " "}}), 200);
}

std::string ChangeOf(const Event& event, absl::Time /*now*/) {
  return event.kind() == Event::KIND_GAP ? "GAP" : event.change();
}

std::string ValueOf(const Event& event, absl::Time /*now*/) {
  if (event.kind() == Event::KIND_GAP) return event.detail();
  if (event.value().size() < event.value_size())
    return absl::StrCat("(", event.value_size(), " bytes)");
  return Abridged(Printable(event.value()), 60);
}

std::string StartOf(const v1::HistoryGap& gap, absl::Time /*now*/) {
  return FormatTimeMs(gap.start_time_ms());
}

std::string EndOf(const v1::HistoryGap& gap, absl::Time /*now*/) {
  return FormatTimeMs(gap.end_time_ms());
}

std::string ReasonOf(const v1::HistoryGap& gap, absl::Time /*now*/) { return gap.reason(); }

absl::Status PrintHistory(const Output& output, Accessors& store) {
  GCS_ASSIGN_OR_RETURN(auto reply, Await<v1::GetHistoryReply>([&](auto done) {
                         store.Admin().AsyncGetHistory({}, done);
                       }));
  v1::History& history = *reply.mutable_history();
  google::protobuf::RepeatedPtrField<v1::HistoryGap> gaps;
  if (!output.json()) gaps.Swap(history.mutable_gaps());
  output.PrintRecord(history);
  if (gaps.empty()) return absl::OkStatus();
  std::cout << '\n';
  output.PrintList(gaps,
                   {{"GAP_FROM", StartOf}, {"TO", EndOf}, "lacks_changes", {"REASON", ReasonOf}});
  return absl::OkStatus();
}

Command AddSpanOptions(Command command, Arguments& a) {
  const auto bound = [&a](v1::Instant* (v1::HistoryFilter::*field)()) {
    return [&a, field](const std::string& text) { return IntoInstant(*(a.filter.*field)())(text); };
  };
  return command.Optional("--since", kInstantForms, bound(&v1::HistoryFilter::mutable_since))
      .Optional("--until", "Default: the end, or --at", bound(&v1::HistoryFilter::mutable_until))
      .Flag("--reverse", "From the newest to the oldest", [&a] { a.is_reversed = true; });
}

}  // namespace

void AddHistoryCommands(App& app) {
  app.Add(app.root(), "history", "Show how far the history reaches, and its gaps",
          [&app](Accessors& store) { return PrintHistory(app.output(), store); });
  Arguments& a = app.Make<Arguments>();
  const Columns columns = {{"TIME", TimeOf}, "revision", "kind",           "id",
                           "name",           "change",   {"BY", WriterOf}, {"DETAIL", DetailOf}};
  const auto list = [&a](Accessors& store, auto page, auto done) {
    store.Admin().AsyncListTimeline(a.filter, a.is_reversed, page, done);
  };
  AddSpanOptions(app.AddList<Event>(app.root(), "timeline",
                                    "List what has happened, from the history", columns, list),
                 a)
      .Optional("about", "An id or a name: only that record, and those that name it",
                Into(*a.filter.mutable_about()))
      .Optional("--job", "Only this job's, with deaths of nodes and changes of leader",
                Into(*a.filter.mutable_job()))
      .Repeated("--kind", Choices<Event::Kind>(),
                [&a](const std::string& text) {
                  GCS_ASSIGN_OR_RETURN(const int kind, ParseEnum(Event::Kind_descriptor(), text));
                  a.filter.add_kinds(static_cast<Event::Kind>(kind));
                  return absl::OkStatus();
                })
      .Flag("--all", "Also the routine: each task, worker and object, and Ray's own keys",
            [&a] { a.filter.set_everything(true); });
}

void AddKeyHistoryCommand(App& app, Command& kv, const std::string& name_space) {
  Arguments& a = app.Make<Arguments>();
  const Columns columns = {{"TIME", TimeOf},           "revision",
                           {"CHANGE", ChangeOf},       {"BY", WriterOf},
                           {"client_address", "FROM"}, {"VALUE", ValueOf}};
  const auto list = [&](Accessors& store, auto page, auto done) {
    if (a.filter.key().empty()) return done(Invalid("the key is empty"));
    a.filter.set_namespace_(name_space);
    store.Admin().AsyncListTimeline(a.filter, a.is_reversed, page, done);
  };
  AddSpanOptions(
      app.AddList<Event>(kv, "history", "List who changed a key, and when", columns, list), a)
      .Required("key", "", IntoId(*a.filter.mutable_key()));
}

}  // namespace gcs::cli
