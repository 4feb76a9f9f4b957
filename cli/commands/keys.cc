#include "accessors/key_value_accessor.h"
#include "base/bytes.h"
#include "cli/commands/commands.h"
#include "cli/commands/confirmation.h"

namespace gcs::cli {
namespace {

struct Arguments {
  std::string name_space;
  std::optional<std::string> only_namespace;  // The same, if it was given.
  std::string key;
  std::vector<std::string> keys;
  std::optional<std::string> value;
  PutOptions put;
  Revision if_revision = 0;
  bool prefix = false;
  bool is_confirmed = false;
  KeyRange range;
  // Of a transaction.
  std::map<std::string, uint64_t> revisions;
  std::map<std::string, std::string> values;
  std::map<std::string, std::string> puts;
};

absl::Status SetCondition(v1::KeyCondition& condition, v1::KeyCondition wanted) {
  if (condition.test_case() != v1::KeyCondition::TEST_NOT_SET) return Invalid("give one condition");
  condition = std::move(wanted);
  return absl::OkStatus();
}

Command AddConditions(Command command, v1::KeyCondition& condition) {
  return command
      .Optional("--if-revision", "Only if the key is at this revision",
                [&](const std::string& text) {
                  Revision revision = 0;
                  GCS_RETURN_IF_ERROR(ParseValue(text, revision));
                  return SetCondition(condition, IfRevision(revision));
                })
      .Optional("--if-value", "Only if the key has this value",
                [&](const std::string& text) { return SetCondition(condition, IfValue(text)); });
}

void AddPut(App& app, Command& kv, Arguments& a) {
  bool& if_absent = app.Make<bool>();
  const auto put = [&](Accessors& store) {
    if (!a.value) return Invalid("give a value, or --file");
    if (if_absent) GCS_RETURN_IF_ERROR(SetCondition(a.put.condition, IfAbsent()));
    GCS_ASSIGN_OR_RETURN(const PutResult result, Await<PutResult>([&](auto done) {
                           store.Kv().AsyncPut(a.name_space, a.key, *std::move(a.value), a.put,
                                               done);
                         }));
    app.output().PrintResult({{"revision", result.revision}, {"created", result.created}});
    return absl::OkStatus();
  };
  AddConditions(app.Add(kv, "put", "Set a key", put), a.put.condition)
      .Required("key", "", IntoId(a.key))
      .Optional("value", "Taken as it is", OnlyOnce(a.value, IntoOptional(a.value)))
      .Optional("--file", "Take the value from this file, or from standard input for -",
                OnlyOnce(a.value, IntoContent(a.value)))
      .Flag("--if-absent", "Only if the key does not exist", [&] { if_absent = true; })
      .Optional("--ttl", "Delete the key after this long, unless it is renewed", Into(a.put.ttl))
      .Optional("--node", "Delete the key when this node dies",
                app.ids().Any("nodes", a.put.node_id))
      .Optional("--job", "Delete the key when this job finishes",
                app.ids().Any("jobs", a.put.job_id))
      .Flag("--keep-lifetime", "A key that exists keeps its time to live, node, job and session",
            [&] { a.put.keep_lifetime = true; });
}

void AddGet(App& app, Command& kv, Arguments& a, const Columns& columns) {
  app.Add(kv, "get", "Print a key's value, with nothing added",
          [&](Accessors& store) {
            GCS_ASSIGN_OR_RETURN(const v1::KeyValue entry, Await<v1::KeyValue>([&](auto done) {
                                   store.Kv().AsyncGet(a.name_space, a.key, done);
                                 }));
            app.output().PrintContent(entry, entry.value());
            return absl::OkStatus();
          })
      .Required("key", "", IntoId(a.key));
  app.Add(kv, "multi-get", "Show several keys as of one instant",
          [&, columns](Accessors& store) {
            GCS_ASSIGN_OR_RETURN(const auto entries,
                                 Await<std::vector<v1::KeyValue>>([&](auto done) {
                                   store.Kv().AsyncMultiGet(a.name_space, a.keys, done);
                                 }));
            app.output().PrintList(entries, columns);
            return absl::OkStatus();
          })
      .Repeated("keys", "", IntoIds(a.keys));
}

void AddDelete(App& app, Command& kv, Arguments& a) {
  const auto erase = [&](Accessors& store) {
    uint64_t deleted = 0;
    if (!a.prefix) {
      GCS_ASSIGN_OR_RETURN(deleted, Await<bool>([&](auto done) {
                             store.Kv().AsyncDelete(a.name_space, a.key, a.put.condition, done);
                           }));
    } else if (a.put.condition.test_case() == v1::KeyCondition::TEST_NOT_SET) {
      if (!a.is_confirmed) {
        GCS_RETURN_IF_ERROR(
            Confirm(absl::StrCat("delete every key that starts with ", Quoted(a.key),
                                 " in the namespace ", Quoted(a.name_space))));
      }
      GCS_ASSIGN_OR_RETURN(deleted, Await<uint64_t>([&](auto done) {
                             store.Kv().AsyncDeletePrefix(a.name_space, a.key, done);
                           }));
    } else {
      return Invalid("--prefix takes no condition");
    }
    app.output().PrintResult({{"deleted", deleted}});
    return absl::OkStatus();
  };
  AddConditions(app.Add(kv, "del", "Delete a key, or all with a prefix", erase), a.put.condition)
      .Required("key", "", IntoId(a.key))
      .Flag("--prefix", "Delete every key that starts with this", [&] { a.prefix = true; })
      .Flag("-y,--yes", "Do that without asking", [&] { a.is_confirmed = true; });
}

void AddTransaction(App& app, Command& kv, Arguments& a) {
  app.AddWrite(kv, "txn", "Change several keys, all or none",
               [&](Accessors& store, auto done) {
                 KeyTransaction transaction;
                 for (const auto& [key, at] : a.revisions)
                   transaction.If(a.name_space, key, IfRevision(at));
                 for (const auto& [key, value] : a.values)
                   transaction.If(a.name_space, key, IfValue(value));
                 for (const auto& [key, value] : a.puts) transaction.Put(a.name_space, key, value);
                 for (const std::string& key : a.keys) transaction.Delete(a.name_space, key);
                 store.Kv().AsyncTransact(transaction, done);
               })
      .Repeated("--if-revision", "KEY=REVISION, where 0 means absent",
                IntoMap(a.revisions, FromPrintable))
      .Repeated("--if-value", "KEY=VALUE", IntoMap(a.values, FromPrintable))
      .Repeated("--put", "KEY=VALUE", IntoMap(a.puts, FromPrintable))
      .Repeated("--del", "KEY", IntoIds(a.keys));
}

}  // namespace

void AddKeyCommands(App& app) {
  const Columns columns = {"key", "revision", "value_size", "value"};
  Arguments& a = app.Make<Arguments>();
  Command kv = app.root().Add("kv", "Keys and values");
  kv.Optional("-n,--namespace", "Default: the empty one", [&a](const std::string& text) {
    GCS_RETURN_IF_ERROR(Into(a.name_space)(text));
    a.only_namespace = a.name_space;
    return absl::OkStatus();
  });
  AddPut(app, kv, a);
  AddGet(app, kv, a, columns);
  AddDelete(app, kv, a);
  AddTransaction(app, kv, a);
  app.AddList<v1::KeyValue>(kv, "list", "List keys in order", columns,
                            [&](Accessors& store, auto page, auto done) {
                              store.Kv().AsyncListRange(a.name_space, a.range, page, done);
                            })
      .Optional("prefix", "", IntoId(a.range.prefix))
      .Optional("--from", "Only keys from this one on", IntoId(a.range.start))
      .Optional("--before", "Only keys before this one", IntoId(a.range.end))
      .Flag("--reverse", "From the last key to the first", [&] { a.range.reverse = true; })
      .Flag("--keys-only", "Leave out the values", [&] { a.range.keys_only = true; });
  app.AddList<v1::NamespaceUsage>(
      kv, "namespaces", "List the namespaces, with their keys and bytes",
      {"namespace", "keys", "bytes"},
      [](Accessors& store, auto page, auto done) { store.Kv().AsyncListNamespaces(page, done); });
  AddKeyHistoryCommand(app, kv, a.name_space);
  AddKeyTransferCommands(app, kv, a.only_namespace);
  app.AddWatch<v1::KeyValue>(
         kv, "watch", "Follow a key, a prefix, or the whole namespace", columns,
         [&](Accessors& store, auto options, auto print, auto done) {
           return a.prefix || a.key.empty()
                      ? store.Kv().AsyncSubscribePrefix(a.name_space, a.key, options, print, done)
                      : store.Kv().AsyncSubscribe(a.name_space, a.key, options, print, done);
         })
      .Optional("key", "", IntoId(a.key))
      .Flag("--prefix", "Follow every key that starts with this", [&] { a.prefix = true; });
  IfRevisionOption(app.AddPlain(kv, "renew", "Start a key's time to live again",
                                [&](Accessors& store, auto done) {
                                  store.Kv().AsyncRenew(a.name_space, a.key, a.if_revision, done);
                                }),
                   a.if_revision)
      .Required("key", "", IntoId(a.key));
}

}  // namespace gcs::cli
