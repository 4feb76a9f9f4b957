#include "server/history/reader.h"

#include <sys/resource.h>

#include "absl/time/clock.h"
#include "base/status.h"
#include "gcs/v1/actor.pb.h"
#include "gcs/v1/kv.pb.h"
#include "server/app/core.h"
#include "server/history/timeline.h"
#include "server/native/read_at_once.h"

namespace gcs::history {
namespace {

using google::protobuf::Message;

constexpr size_t kMostWaiting = 4096;
// Each takes as much memory as the state did then.
constexpr size_t kMostLoaded = 2;
constexpr absl::Duration kKeepLoaded = absl::Minutes(1);
// How old the listing may be for a question about its end, and for any other.
constexpr absl::Duration kFreshListing = absl::Seconds(1);
constexpr absl::Duration kOldListing = absl::Seconds(30);
constexpr int kNiceness = 5;

template <typename Request>
const Request* As(const Message& request) {
  return dynamic_cast<const Request*>(&request);
}

// The latest instant that the answer depends on.
const v1::Instant& HorizonOf(const rpc::History::Question& question) {
  if (As<v1::GetHistoryRequest>(*question.request)) return v1::Instant::default_instance();
  const auto* listing = As<v1::ListHistoryEventsRequest>(*question.request);
  return listing != nullptr && listing->filter().has_until() ? listing->filter().until()
                                                             : question.at;
}

absl::StatusOr<std::string> Read(const Past& past, const Message& request,
                                 const access::Identity* identity) {
  const std::unique_ptr<Message> reply(
      google::protobuf::MessageFactory::generated_factory()
          ->GetPrototype(MethodTaking(*request.GetDescriptor()).output_type())
          ->New());
  GCS_RETURN_IF_ERROR(rpc::ReadAtOnce(past.core().dispatcher(), request, *reply, identity));
  return reply->SerializeAsString();
}

bool AsksForValue(const Message& request) {
  return As<v1::GetKeyRequest>(request) || As<v1::MultiGetKeysRequest>(request) ||
         As<v1::GetActorCheckpointRequest>(request);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Reader>> Reader::Start(EventLoop& loop, const blob::Url& url,
                                                      Flusher flush) {
  std::unique_ptr<Reader> reader(new Reader(loop, std::move(flush)));
  const auto is_cancelled = [&flag = reader->is_cancelled_] { return flag.load(); };
  GCS_ASSIGN_OR_RETURN(reader->archive_, Archive::Open(url, {.is_cancelled = is_cancelled}));
  return reader;
}

Reader::Reader(EventLoop& loop, Flusher flush)
    : loop_(loop), flush_(std::move(flush)), drop_unused_(loop, [this] { DropUnused(); }) {
  // On Linux, this concerns the one thread.
  if (flush_) thread_.Post([] { setpriority(PRIO_PROCESS, 0, kNiceness); });
}

Reader::~Reader() { is_cancelled_ = true; }

void Reader::Ask(Question question, control::Leftovers::Answer answer) {
  Post(HorizonOf(question),
       [this, question, answer = guard_.Wrap(std::move(answer))](const absl::Status& status) {
         loop_.Post(std::bind_front(answer, status.ok() ? Answer(question) : status));
       });
}

void Reader::Visit(const v1::Instant& at, Visitor visit) {
  Post(at, [this, at, visit = std::move(visit)](const absl::Status& status) mutable {
    visit(status.ok() ? Open(at) : status);
  });
}

void Reader::Post(const v1::Instant& until, absl::AnyInvocable<void(const absl::Status&)> job) {
  if (waiting_ >= kMostWaiting) return job(Exhausted("too many calls are waiting for the history"));
  ++waiting_;
  const bool is_listed = until.has_revision() ? until.revision() < listed_revision_
                                              : until.has_time_ms() && until.time_ms() < listed_ms_;
  const absl::Duration max_age =
      is_listed ? kOldListing : (flush_ ? absl::ZeroDuration() : kFreshListing);
  thread_.Post([this, job = std::move(job), max_age,
                flush = flush_ && !is_listed ? flush_() : std::nullopt]() mutable {
    --waiting_;
    if (is_cancelled_) return;
    if (flush) return job(CatchUp(*flush));
    job(MonotonicNow() - listed_at_ >= max_age ? Relist() : absl::OkStatus());
  });
  // A server that has nothing else to hold keeps them.
  if (flush_) drop_unused_.FireWithin(kKeepLoaded);
}

void Reader::DropUnused() {
  thread_.Post([this, again = guard_.Wrap([this] { drop_unused_.FireWithin(kKeepLoaded); })] {
    loaded_.remove_if([](const Loaded& one) { return MonotonicNow() - one.used_at > kKeepLoaded; });
    if (!loaded_.empty()) loop_.Post(again);
  });
}

absl::Status Reader::Relist() {
  GCS_ASSIGN_OR_RETURN(catalog_, archive_.List());
  if (catalog_.files().empty()) return NoHistoryAt(archive_.location());
  listed_at_ = MonotonicNow();
  listed_ms_ = catalog_.files().back().last_ms;
  listed_revision_ = catalog_.files().back().last_revision;
  return absl::OkStatus();
}

absl::Status Reader::CatchUp(const Flush& flush) {
  const bool is_whole = flush.await();
  GCS_RETURN_IF_ERROR(Relist());
  if (!is_whole) {
    catalog_.EndWithGap(absl::ToUnixMillis(absl::Now()));
  } else if (catalog_.last()->history_id != flush.history_id) {
    return TakenOver(archive_.location());
  }
  return absl::OkStatus();
}

absl::Status Reader::WithCatalog(absl::FunctionRef<absl::Status()> read) {
  if (catalog_.files().empty()) GCS_RETURN_IF_ERROR(Relist());
  for (int tries = 1;; ++tries) {
    absl::Status status = read();
    if (!IsWorthRelisting(status, tries)) return status;
    GCS_RETURN_IF_ERROR(Relist());
  }
}

absl::StatusOr<Past*> Reader::Open(const v1::Instant& at) {
  GCS_RETURN_IF_ERROR(WithCatalog([&] {
    GCS_ASSIGN_OR_RETURN(const Route route, Route::To(at, catalog_, archive_.location()));
    const std::string name = route.files.back().Name() + at.SerializeAsString();
    if (const auto found = std::ranges::find(loaded_, name, &Loaded::name);
        found != loaded_.end()) {
      loaded_.splice(loaded_.begin(), loaded_, found);
      return absl::OkStatus();
    }
    if (loaded_.size() == kMostLoaded) loaded_.pop_back();
    GCS_ASSIGN_OR_RETURN(std::unique_ptr<Past> past, Past::Load(archive_, route));
    loaded_.push_front({name, {}, std::move(past)});
    return absl::OkStatus();
  }));
  loaded_.front().used_at = MonotonicNow();
  return loaded_.front().past.get();
}

absl::StatusOr<std::string> Reader::Answer(const Question& question) {
  const Message& request = *question.request;
  const access::Identity* identity = question.credential ? &question.credential->identity : nullptr;
  if (const auto* get = As<v1::GetHistoryRequest>(request)) {
    v1::GetHistoryReply reply;
    GCS_RETURN_IF_ERROR(Describe(*get, reply));
    return reply.SerializeAsString();
  }
  if (const auto* asked = As<v1::ListHistoryEventsRequest>(request)) {
    v1::ListHistoryEventsRequest listing = *asked;
    *listing.mutable_filter()->mutable_until() = HorizonOf(question);
    v1::ListHistoryEventsReply reply;
    GCS_RETURN_IF_ERROR(WithCatalog([&] {
      reply.Clear();
      return ListEvents(archive_, catalog_, listing, identity, reply);
    }));
    return reply.SerializeAsString();
  }
  GCS_ASSIGN_OR_RETURN(Past* const past, Open(question.at));
  if (past->lacks_values() && AsksForValue(request))
    return FailedPrecondition("the history was written with --history-without-values");
  return Read(*past, request, identity);
}

absl::Status Reader::Describe(const v1::GetHistoryRequest& request, v1::GetHistoryReply& reply) {
  if (request.has_at()) {
    GCS_ASSIGN_OR_RETURN(const Past* past, Open(request.at()));
    GCS_ASSIGN_OR_RETURN(const Route route, Route::To(request.at(), catalog_, archive_.location()));
    reply.set_time_ms(past->time_ms());
    reply.set_revision(past->revision());
    if (route.gap != nullptr) *reply.mutable_gap() = history::Describe(*route.gap);
  }
  const std::vector<File>& files = catalog_.files();
  if (files.empty()) return NoHistoryAt(archive_.location());
  v1::History& history = *reply.mutable_history();
  history.set_location(Printable(archive_.location()));
  history.set_start_time_ms(files.front().first_ms);
  history.set_end_time_ms(files.back().last_ms);
  history.set_start_revision(files.front().first_revision);
  history.set_end_revision(files.back().last_revision);
  history.set_lacks_values(std::ranges::any_of(files, &File::lacks_values));
  for (const File& file : files) history.set_size(history.size() + file.size);
  for (const Gap& gap : catalog_.gaps()) *history.add_gaps() = history::Describe(gap);
  return absl::OkStatus();
}

}  // namespace gcs::history
