#include "server/engine/context.h"

#include "absl/strings/str_cat.h"
#include "server/engine/deadlines.h"
#include "server/engine/role.h"
#include "server/engine/tables.h"
#include "server/schema/nodes.h"

namespace gcs::control {

Context::Context(Tables& tables, Deadlines& deadlines, const Role& role, const Options& options,
                 absl::Time now, absl::Span<const StagedValue> staged)
    : txn(tables.durable),
      soft(tables.soft),
      now_ms(absl::ToUnixMillis(now)),
      options(options),
      tables_(tables),
      deadlines_(deadlines),
      role_(role),
      staged_(staged) {}

const state::Database& Context::durable() const { return tables_.durable; }

std::string Context::NamespaceOfNode(absl::string_view node_id) const {
  return std::string(NamespaceOf(kNodes, durable().Find(kNodes, node_id)));
}

std::unique_ptr<state::Feed> Context::Watch(state::Selector selector,
                                            const v1::Cursor* resume_from) {
  return tables_.Watch(std::move(selector), resume_from);
}

absl::Status Context::Wait() {
  is_waiting_ = true;
  return absl::UnavailableError("waiting");
}

absl::Status Context::AwaitLease() { return role_.HoldsLease() ? absl::OkStatus() : Wait(); }

void Context::NoteSubject(const state::TableSpec& table, absl::string_view key, bool is_prefix) {
  if (subjects_ == nullptr) return;
  subjects_->push_back({absl::StrCat(std::string(1, static_cast<char>(table.id)), key), is_prefix});
}

std::optional<Revision> Context::RenewDeadline(const state::TableSpec& table,
                                               absl::string_view key) {
  const std::optional<Revision> armed_at = deadlines_.ArmedAt(table.id, key);
  if (!armed_at) return std::nullopt;
  // A server without its lease may be about to send the holder away.
  const auto renew = role_.HoldsLease() ? &Deadlines::Confirm : &Deadlines::Renew;
  AfterCommit(std::bind_front(renew, &deadlines_, table.id, std::string(key)));
  return armed_at;
}

void Context::Defer(size_t bytes, Work fill) {
  leftovers_.fill_bytes += bytes;
  leftovers_.fills.push_back(std::move(fill));
}

void Context::DeferListing(Listing fill) {
  Defer(kLargeBytes + 1, std::bind_front(std::move(fill), durable().views()));
}

void Context::DeferSoftListing(Listing fill) {
  Defer(kLargeBytes + 1, std::bind_front(std::move(fill), tables_.soft.views()));
}

std::optional<uint64_t> Context::RequireStaged(absl::string_view value) {
  for (const StagedValue& staged : staged_) {
    if (staged.source.data() == value.data()) return staged.id;
  }
  leftovers_.unstaged.push_back({value});
  return std::nullopt;
}

}  // namespace gcs::control
