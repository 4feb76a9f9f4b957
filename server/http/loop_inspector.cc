#include "server/http/loop_inspector.h"

#include "server/app/core.h"
#include "server/history/reader.h"

namespace gcs::http {
namespace {

// More can pile up only while the loop hangs.
constexpr size_t kMaxVisits = 256;

}  // namespace

void LoopInspector::Open(Core& core, history::Reader* history) {
  core_ = &core;
  history_ = history;
  serves_ = false;
  const Lock lock(mutex_);
  loop_ = &core.env().loop;
}

void LoopInspector::Close(absl::string_view why) {
  core_ = nullptr;
  const Lock lock(mutex_);
  loop_ = nullptr;
  why_closed_ = Unavailable(why);
  for (Visitor& visit : std::exchange(visits_, {})) visit(why_closed_);
}

void LoopInspector::Visit(const When& when, Visitor visit) {
  if (!when) return Post(std::move(visit));
  Post([this, at = *when, visit = std::move(visit)](const auto& server) mutable {
    if (!server.ok()) return visit(server);
    if (history_ == nullptr) return visit(rpc::NoHistory());
    history_->Visit(at,
                    [visit = std::move(visit)](const absl::StatusOr<history::Past*>& past) mutable {
                      if (!past.ok()) return visit(past.status());
                      const ServerView view{(*past)->core(), /*serves=*/false};
                      visit(&view);
                    });
  });
}

absl::Status LoopInspector::AskHistory(const google::protobuf::Message& request,
                                       google::protobuf::Message& reply) {
  const std::shared_ptr<google::protobuf::Message> copy(request.New());
  copy->CopyFrom(request);
  const auto promise = std::make_shared<std::promise<absl::StatusOr<std::string>>>();
  Post([this, copy, promise](const auto& server) {
    if (!server.ok()) return promise->set_value(server.status());
    if (history_ == nullptr) return promise->set_value(rpc::NoHistory());
    history_->Ask({copy}, [promise](const auto& answer) { promise->set_value(answer); });
  });
  GCS_ASSIGN_OR_RETURN(const std::string encoded, Await(*promise, kPatienceForThePast));
  reply.ParseFromString(encoded);
  return absl::OkStatus();
}

void LoopInspector::Post(Visitor visit) {
  const Lock lock(mutex_);
  if (loop_ == nullptr) return visit(why_closed_);
  if (visits_.size() == kMaxVisits) return visit(absl::DeadlineExceededError("the loop hangs"));
  visits_.push_back(std::move(visit));
  if (visits_.size() == 1) loop_->Post([this] { RunVisits(); });
}

void LoopInspector::RunVisits() {
  std::vector<Visitor> visits;
  {
    const Lock lock(mutex_);
    visits.swap(visits_);
  }
  for (Visitor& visit : visits) {
    const ServerView server{*core_, serves_};
    visit(&server);
  }
}

}  // namespace gcs::http
