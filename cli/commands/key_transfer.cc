#include <deque>
#include <iostream>
#include <set>

#include "absl/strings/ascii.h"
#include "accessors/future.h"
#include "accessors/key_value_accessor.h"
#include "base/bytes.h"
#include "cli/commands/commands.h"
#include "cli/commands/key_lines.h"

namespace gcs::cli {
namespace {

constexpr size_t kPutsUnderWay = 256;

absl::Status ExportNamespace(KeyValueAccessor& kv, const std::string& name_space) {
  PageOptions next;
  do {
    GCS_ASSIGN_OR_RETURN(Page<v1::KeyValue> page, Await<Page<v1::KeyValue>>([&](auto done) {
                           kv.AsyncList(name_space, "", next, done);
                         }));
    for (v1::KeyValue& listed : page.items) {
      // A listing leaves a large value out.
      const absl::StatusOr<v1::KeyValue> entry =
          listed.value().size() == listed.value_size()
              ? std::move(listed)
              : Await<v1::KeyValue>(
                    [&](auto done) { kv.AsyncGet(name_space, listed.key(), done); });
      if (absl::IsNotFound(entry.status())) continue;
      GCS_RETURN_IF_ERROR(entry.status());
      std::cout << ToExportLine(*entry) << '\n';
    }
    next.token = std::move(page.next_token);
  } while (!next.token.empty() && std::cout);
  return absl::OkStatus();
}

absl::Status Export(KeyValueAccessor& kv, const std::optional<std::string>& name_space) {
  if (name_space) return ExportNamespace(kv, *name_space);
  GCS_ASSIGN_OR_RETURN(const auto all, AwaitAll<v1::NamespaceUsage>([&](auto page, auto done) {
                         kv.AsyncListNamespaces(page, done);
                       }));
  for (const v1::NamespaceUsage& one : all)
    GCS_RETURN_IF_ERROR(ExportNamespace(kv, one.namespace_()));
  return absl::OkStatus();
}

// All is read first, so that a damaged input changes nothing.
absl::StatusOr<std::vector<v1::KeyValue>> ReadInput(const std::optional<std::string>& name_space) {
  std::vector<v1::KeyValue> entries;
  std::set<std::pair<std::string, std::string>> seen;
  size_t number = 0;
  for (std::string line; std::getline(std::cin, line);) {
    const std::string where = absl::StrCat("line ", ++number);
    if (absl::StripAsciiWhitespace(line).empty()) continue;
    absl::StatusOr<v1::KeyValue> entry = FromExportLine(line);
    GCS_RETURN_IF_ERROR(Within(where, entry.status()));
    if (name_space) entry->set_namespace_(*name_space);
    if (!seen.emplace(entry->namespace_(), entry->key()).second) {
      return Invalid(where, ": key ", Quoted(entry->key()),
                     " would be written twice in the namespace ", Quoted(entry->namespace_()));
    }
    entries.push_back(*std::move(entry));
  }
  return entries;
}

Future<PutResult> Put(KeyValueAccessor& kv, v1::KeyValue& entry) {
  const v1::KeyLifetime& lifetime = entry.lifetime();
  const PutOptions options{.ttl = absl::Milliseconds(lifetime.ttl_ms()),
                           .node_id = lifetime.node_id(),
                           .job_id = lifetime.job_id(),
                           .session_id = lifetime.session_id()};
  return Async<PutResult>([&](auto done) {
    kv.AsyncPut(entry.namespace_(), entry.key(), std::move(*entry.mutable_value()), options, done);
  });
}

absl::Status Import(const App& app, KeyValueAccessor& kv,
                    const std::optional<std::string>& name_space) {
  GCS_ASSIGN_OR_RETURN(std::vector<v1::KeyValue> entries, ReadInput(name_space));
  std::deque<Future<PutResult>> under_way;
  uint64_t imported = 0;
  uint64_t skipped = 0;
  for (v1::KeyValue& entry : entries) {
    const bool waits = entry.value().size() > kLargeBytes || &entry == &entries.back();
    under_way.push_back(Put(kv, entry));
    for (; under_way.size() > (waits ? 0 : kPutsUnderWay); under_way.pop_front()) {
      const absl::Status status = std::move(under_way.front()).Get().status();
      const std::string key = Quoted(entries[imported + skipped].key());
      const bool lacks_holder = absl::IsNotFound(status) || absl::IsFailedPrecondition(status);
      if (!status.ok() && !lacks_holder)
        return Within(absl::StrCat("key ", key, ", after ", imported, " were imported"), status);
      if (lacks_holder)
        std::cerr << "gcsctl: skipping key " << key << ": " << status.message() << '\n';
      ++(lacks_holder ? skipped : imported);
    }
  }
  app.output().PrintResult({{"imported", imported}, {"skipped", skipped}});
  return absl::OkStatus();
}

}  // namespace

void AddKeyTransferCommands(App& app, Command& kv, const std::optional<std::string>& name_space) {
  app.Add(kv, "export", "Write the keys of one namespace, or of all, as lines of JSON",
          [&](Accessors& store) { return Export(store.Kv(), name_space); });
  app.Add(kv, "import", "Put the keys of such lines, into their own namespaces unless -n names one",
          [&](Accessors& store) { return Import(app, store.Kv(), name_space); });
}

}  // namespace gcs::cli
