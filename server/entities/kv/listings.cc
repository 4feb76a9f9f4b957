#include "server/entities/kv/listings.h"

#include "absl/strings/match.h"
#include "server/entities/common/checks.h"
#include "server/entities/common/paging.h"
#include "server/entities/kv/rows.h"

namespace gcs::control {
namespace {

// Scans the rows from `low` on and before `high`.
Scan ScanBetween(const state::RowTree& rows, std::string low, std::string high, bool reverse) {
  if (reverse) {
    return [&rows, low = std::move(low), high = std::move(high)](absl::string_view after,
                                                                 state::View::Visitor visit) {
      for (const state::Row* row =
               &rows.FindBefore(after.empty() ? high : std::min<absl::string_view>(after, high));
           *row && row->key() >= low; row = &rows.FindBefore(row->key())) {
        if (!visit(*row, row->key())) return false;
      }
      return true;
    };
  }
  return [&rows, low = std::move(low), high = std::move(high)](absl::string_view after,
                                                               state::View::Visitor visit) {
    for (auto at = rows.Seek(std::max<absl::string_view>(after, low));
         at.valid() && at.row().key() < high; at.Next()) {
      if (at.row().key() != after && !visit(at.row(), at.row().key())) return false;
    }
    return true;
  };
}

// Null if the request asks for no more than a prefix in order.
absl::StatusOr<Scan> ScanFor(Context& context, const v1::ListKeysRequest& request,
                             const std::string& prefix) {
  if (request.start().empty() && request.end().empty() && !request.reverse()) return Scan();
  GCS_RETURN_IF_ERROR(CheckSize("the range's start", request.start().size(), kMaxKeyBytes));
  GCS_RETURN_IF_ERROR(CheckSize("the range's end", request.end().size(), kMaxKeyBytes));
  if (!request.end().empty() && request.end() < request.start()) {
    return Invalid("the range ends before it starts; also in reverse, the start is the lower key");
  }
  const std::string name_space = Delimited(request.namespace_());
  std::string high = prefix + std::string(kMaxKeyBytes + 1, '\xff');
  if (!request.end().empty()) high = std::min(high, name_space + request.end());
  context.txn.DependOn(context.durable().changed_at(kKeys));
  return ScanBetween(context.txn.Peek(kKeys).rows, std::max(prefix, name_space + request.start()),
                     std::move(high), request.reverse());
}

absl::Status List(Context& context, const v1::ListKeysRequest& request, v1::ListKeysReply& reply) {
  GCS_ASSIGN_OR_RETURN(const std::string prefix,
                       Locate(context, request.namespace_(), request.prefix(), true));
  GCS_ASSIGN_OR_RETURN(const Scan scan, ScanFor(context, request, prefix));
  const auto add = [&](const state::Row& row) {
    if (!Exists(context, row)) return false;
    v1::KeyValue& entry = *reply.add_entries();
    kKeys.Decode(row, entry);
    if (request.keys_only()) entry.clear_value();
    return true;
  };
  const std::string range =
      scan ? absl::StrCat(Delimited(request.start()), Delimited(request.end()), request.reverse())
           : "";
  return ListPage(context.txn, {&kKeys, prefix}, request.page(), *reply.mutable_page(), add,
                  nullptr, range, scan);
}

// A page's token is its first namespace, after a letter so that it is never empty.
absl::Status ListNamespaces(const Usage& usage, Context& context,
                            const v1::ListNamespacesRequest& request,
                            v1::ListNamespacesReply& reply) {
  constexpr char kMark[] = "n";
  const absl::string_view token = request.page().token();
  if (!token.empty() && !absl::StartsWith(token, kMark)) {
    return Invalid("the page token is damaged, or belongs to another query");
  }
  context.txn.DependOn(context.durable().changed_at(kKeys));
  reply.mutable_page()->set_revision(context.txn.read_revision());
  uint32_t left = PageLimit(request.page());
  for (auto at = usage.by_namespace().lower_bound(absl::ClippedSubstr(token, 1));
       at != usage.by_namespace().end(); ++at, --left) {
    const auto& [name, amount] = *at;
    if (left == 0) {
      reply.mutable_page()->set_next_token(kMark + name);
      break;
    }
    if (amount.keys == 0) continue;
    v1::NamespaceUsage& listed = *reply.add_namespaces();
    listed.set_namespace_(name);
    listed.set_keys(amount.keys);
    listed.set_bytes(amount.key_bytes);
  }
  return absl::OkStatus();
}

}  // namespace

void AddKeyListingRules(Rules& rules, const Usage& usage) {
  rules.AddAll(List);
  rules.AddAllWith(usage, ListNamespaces);
}

absl::Status ListAllKeys(Context& context, std::optional<absl::string_view> name_space,
                         absl::string_view prefix,
                         google::protobuf::RepeatedPtrField<std::string>& keys) {
  state::Selector selector{&kKeys};
  if (name_space) {
    GCS_ASSIGN_OR_RETURN(selector.prefix, Locate(context, *name_space, prefix, true));
  } else {
    GCS_RETURN_IF_ERROR(AwaitDeletions(context, "", true));
  }
  uint64_t rows = 0;
  const bool is_whole = context.txn.Scan(selector, "", [&](const state::Row& row, auto row_key) {
    if (Exists(context, row)) keys.Add(std::string(AfterDelimited(row_key)));
    return ++rows < Context::kFewRows;
  });
  if (is_whole) return absl::OkStatus();
  keys.Clear();
  context.txn.DependOn(context.durable().applied());
  context.DeferListing([selector, &keys](const state::Views& views) {
    const auto is_live = [&](const auto& table, auto id) { return IsLive(views.Find(table, id)); };
    views[kKeys].Scan(selector, "", [&](const state::Row& row, absl::string_view row_key) {
      if (HasLiveHolders(row, is_live)) keys.Add(std::string(AfterDelimited(row_key)));
      return true;
    });
  });
  return absl::OkStatus();
}

}  // namespace gcs::control
