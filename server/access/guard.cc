#include "server/access/guard.h"

#include "absl/strings/match.h"
#include "base/status.h"
#include "gcs/v1/admin.pb.h"
#include "server/engine/quota.h"
#include "server/schema/fields.h"
#include "server/schema/tasks.h"

namespace gcs::access {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Nothing if the message has no such field.
std::optional<std::string> TextField(const Message& message, absl::string_view name) {
  const FieldDescriptor* field = message.GetDescriptor()->FindFieldByName(std::string(name));
  if (field == nullptr) return std::nullopt;
  return message.GetReflection()->GetString(message, field);
}

std::vector<const FieldDescriptor*> SetFields(const Message& message) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  std::erase_if(fields, [](const FieldDescriptor* field) { return field->is_map(); });
  return fields;
}

bool IsA(const Message& message, absl::string_view type) {
  return message.GetDescriptor()->name() == type;
}

// Whether it allows writing anything durable.
bool Stores(const Right& right) {
  Kinds durable = right.writes;
  for (const Kind kind : {Kind::kChannels, Kind::kErrors, Kind::kAdmin})
    durable.reset(static_cast<size_t>(kind));
  return durable.any();
}

}  // namespace

bool OnlyLooks(const control::Rule& rule) {
  // Whoever watches a node's commands counts as that node.
  return rule.kind == v1::METHOD_KIND_READ || rule.method->name() == "GetStatus" ||
         (rule.watch && rule.method->service()->name() != "NodeCommandService");
}

Guard::Guard(const Identity& identity, const control::Rule& rule, const control::Tables& tables)
    : identity_(identity),
      rule_(rule),
      tables_(tables),
      kind_(KindServedBy(*rule.method->service())) {}

absl::Status Guard::Require(Use use, Kind kind, absl::string_view name_space) const {
  if (identity_.May(use, kind, name_space)) return absl::OkStatus();
  return Error(absl::StatusCode::kPermissionDenied, "identity ", Quoted(identity_.name),
               " may not ", use == Use::kRead ? "read " : "write ", NameOf(kind),
               kind == Kind::kChannels ? " named " : " in the namespace ", Quoted(name_space));
}

std::optional<std::string> Guard::NamespaceOf(const KindSpec& kind, absl::string_view id) const {
  const state::Row& row = tables_.durable.Find(*kind.table, id);
  return row ? std::optional(std::string(control::NamespaceOf(*kind.table, row))) : std::nullopt;
}

std::optional<std::string> Guard::HomeOf(const Message& message, bool is_stored) const {
  if (kind_.kind == Kind::kChannels) return TextField(message, "channel");
  // The server sets a worker's, whatever the request says.
  if (auto own = TextField(message, "namespace"); own && (is_stored || !IsA(message, "Worker")))
    return own;
  for (const absl::string_view field : {kind_.id_field, kind_.parent_field}) {
    // Events need no task, so another team may come to have one with their id.
    if (field == kind_.id_field && IsA(message, "TaskEvents")) continue;
    const std::optional<std::string> id = TextField(message, field);
    if (auto home = id ? NamespaceOf(*KindNamedBy(field), *id) : std::nullopt) return home;
  }
  // These are kept even if what they name does not exist.
  return IsA(message, "TaskEvents") || IsA(message, "JobError") ? std::optional<std::string>("")
                                                                : std::nullopt;
}

absl::Status Guard::CheckId(const KindSpec& named, absl::string_view id, Use use) const {
  const std::optional<std::string> home = NamespaceOf(named, id);
  return home ? Require(&named == &kind_ ? use : Use::kRead, named.kind, *home) : absl::OkStatus();
}

absl::Status Guard::CheckMessage(const Message& message, Use use) const {
  if (IsA(message, "Check")) use = Use::kRead;  // Of a transaction.
  if (const auto home = HomeOf(message, /*is_stored=*/false))
    GCS_RETURN_IF_ERROR(Require(use, kind_.kind, *home));
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  for (const FieldDescriptor* field : SetFields(message)) {
    const KindSpec* named = KindNamedBy(field->name());
    const bool is_list = field->is_repeated();
    for (int i = 0; i < (is_list ? reflection.FieldSize(message, field) : 1); ++i) {
      if (field->message_type() != nullptr) {
        GCS_RETURN_IF_ERROR(CheckMessage(is_list ? reflection.GetRepeatedMessage(message, field, i)
                                                 : reflection.GetMessage(message, field),
                                         use));
      } else if (named != nullptr) {
        // Unlike a parent_task_id.
        const bool is_subject = absl::StartsWith(field->name(), named->id_field);
        GCS_RETURN_IF_ERROR(CheckId(*named,
                                    is_list ? reflection.GetRepeatedString(message, field, i)
                                            : reflection.GetString(message, field),
                                    is_subject ? use : Use::kRead));
      }
    }
  }
  return absl::OkStatus();
}

absl::Status Guard::CheckRequest(const Message& request, const v1::Fence* fence) const {
  const Use use = OnlyLooks(rule_) ? Use::kRead : Use::kWrite;
  const bool is_allowed = kind_.kind == Kind::kAdmin
                              ? use == Use::kRead || identity_.MayEverywhere(use, kind_.kind)
                              : identity_.MaySomewhere(use, kind_.kind);
  if (!is_allowed) {
    return Error(absl::StatusCode::kPermissionDenied, "identity ", Quoted(identity_.name),
                 " may not ", use == Use::kRead ? "read " : "write ", NameOf(kind_.kind));
  }
  if (fence != nullptr) GCS_RETURN_IF_ERROR(Require(Use::kRead, Kind::kKeys, fence->namespace_()));
  // It is a node's id after its length, and then a number.
  if (const auto command_id = TextField(request, "command_id");
      command_id && command_id->size() > 2 + sizeof(uint64_t)) {
    GCS_RETURN_IF_ERROR(
        CheckId(kind_, command_id->substr(2, command_id->size() - 2 - sizeof(uint64_t)), use));
  }
  if (const auto* explain = dynamic_cast<const v1::ExplainTaskRequest*>(&request)) {
    const state::Row& attempt = tables_.soft.Find(
        control::kTaskEvents,
        control::AttemptKey(explain->task_id().substr(0, kMaxIdBytes), explain->attempt()));
    if (attempt) {
      GCS_RETURN_IF_ERROR(Require(
          use, Kind::kTasks, *HomeOf(control::kTaskEvents.Decode(attempt), /*is_stored=*/true)));
    }
  }
  return CheckMessage(request, use);
}

// Each namespace counts once, however many of the rights match it.
int64_t Guard::BytesUsed() const {
  const auto& rights = identity_.rights;
  const control::Usage::Amounts& amounts = tables_.usage.by_namespace();
  int64_t bytes = 0;
  for (auto right = rights.begin(); right != rights.end(); ++right) {
    if (!Stores(*right)) continue;
    for (auto at = amounts.lower_bound(right->namespaces.text);
         at != amounts.end() && right->namespaces.Matches(at->first); ++at) {
      const auto has_counted = [&](const Right& earlier) {
        return Stores(earlier) && earlier.namespaces.Matches(at->first);
      };
      if (std::none_of(rights.begin(), right, has_counted)) bytes += at->second.bytes;
    }
  }
  return bytes;
}

absl::Status Guard::CheckChanges(const control::Context& context) const {
  // Events are merged by their task's id, whatever job they name.
  for (const state::Change& change : context.soft.changes()) {
    if (change.table->id != control::kTaskEventsTable || !change.before) continue;
    GCS_RETURN_IF_ERROR(
        Require(Use::kWrite, Kind::kTasks,
                *HomeOf(control::kTaskEvents.Decode(change.before), /*is_stored=*/true)));
  }
  if (identity_.quota == 0) return absl::OkStatus();
  int64_t growth = 0;
  for (const state::Change& change : context.txn.changes()) {
    growth += control::Usage::BytesOf(*change.table, change.after) -
              control::Usage::BytesOf(*change.table, change.before);
  }
  if (growth <= 0) return absl::OkStatus();
  const int64_t used = BytesUsed();
  if (control::HasRoom(identity_.quota, {used, used + growth, context.txn.changes()}))
    return absl::OkStatus();
  return Exhausted("the namespaces of identity ", Quoted(identity_.name), " hold ", used,
                   " bytes, and its quota of ", identity_.quota,
                   " has no room for this; delete something");
}

bool Guard::MaySee(const Message& record) const {
  const std::optional<std::string> home = HomeOf(record, /*is_stored=*/true);
  // A node's resources may outlast its record.
  if (!home) return !IsA(record, "NodeResources");
  return identity_.May(Use::kRead, kind_.kind, *home);
}

bool Guard::NeedsNoFilter(const Message& request) const {
  return identity_.MayEverywhere(Use::kRead, kind_.kind) ||
         TextField(request, "namespace").has_value();
}

void Guard::DropHidden(Message& message) const {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  for (const FieldDescriptor* field : SetFields(message)) {
    if (!field->is_repeated() || field->message_type() == nullptr) continue;
    int kept = 0;
    for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
      Message& element = *reflection.MutableRepeatedMessage(&message, field, i);
      if (IsA(element, "WaitReason")) DropHidden(element);
      if (MaySee(element)) reflection.SwapElements(&message, field, i, kept++);
    }
    while (reflection.FieldSize(message, field) > kept) reflection.RemoveLast(&message, field);
  }
}

void Guard::FilterReply(const Message& request, Message& reply) const {
  if (kind_.kind != Kind::kAdmin) {
    if (!NeedsNoFilter(request)) DropHidden(reply);
  } else if (auto* status = dynamic_cast<v1::GetStatusReply*>(&reply)) {
    if (!identity_.MayEverywhere(Use::kRead, Kind::kAdmin))
      status->mutable_status()->clear_subscribers();
  } else if (auto* found = dynamic_cast<v1::FindIdsReply*>(&reply)) {
    const KindSpec& kind = SpecOf(static_cast<Kind>(
        std::ranges::find(kKindNames, *TextField(request, "table")) - kKindNames));
    auto& ids = *found->mutable_ids();
    ids.erase(std::remove_if(ids.begin(), ids.end(),
                             [&](const std::string& id) {
                               return !identity_.May(Use::kRead, kind.kind,
                                                     NamespaceOf(kind, id).value_or(""));
                             }),
              ids.end());
  }
}

class Guard::FilteredFeed final : public state::Feed {
 public:
  FilteredFeed(const Guard& guard, std::unique_ptr<state::Feed> all)
      : guard_(guard), all_(std::move(all)) {
    const auto* type = guard.rule_.method->output_type()->FindFieldByName("record")->message_type();
    record_.reset(google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
    all_->OnWake([this] { Wake(); });
  }

  Report report() const override { return all_->report(); }

 private:
  bool Emit(Sink sink) override {
    return all_->Pull([&](absl::string_view change) {
      const absl::string_view record =
          control::ReadField(change, v1::AnyChange::kRecordFieldNumber).bytes;
      const bool is_shown =
          record.empty() ||
          (record_->ParseFromArray(record.data(), static_cast<int>(record.size())) &&
           guard_.MaySee(*record_));
      return !is_shown || sink(change);
    });
  }

  const Guard guard_;
  const std::unique_ptr<state::Feed> all_;
  std::unique_ptr<Message> record_;
};

std::unique_ptr<state::Feed> Guard::FilterFeed(const Message& request,
                                               std::unique_ptr<state::Feed> feed) const {
  if (NeedsNoFilter(request)) return feed;
  return std::make_unique<FilteredFeed>(*this, std::move(feed));
}

}  // namespace gcs::access
