#include "server/http/loop_inspector.h"

#include "server/entities/admin/admin.h"

namespace gcs::http {
namespace {

// More can pile up only while the loop hangs.
constexpr size_t kMaxVisits = 256;

}  // namespace

void LoopInspector::Open(Executor& loop, const control::Admin& admin) {
  admin_ = &admin;
  serves_ = false;
  const Lock lock(mutex_);
  loop_ = &loop;
}

void LoopInspector::Close(absl::string_view why) {
  admin_ = nullptr;
  const Lock lock(mutex_);
  loop_ = nullptr;
  why_closed_ = Unavailable(why);
  for (Visit& visit : std::exchange(visits_, {})) visit(why_closed_);
}

void LoopInspector::Post(Visit visit) {
  const Lock lock(mutex_);
  if (loop_ == nullptr) return visit(why_closed_);
  if (visits_.size() == kMaxVisits) return visit(absl::DeadlineExceededError("the loop hangs"));
  visits_.push_back(std::move(visit));
  if (visits_.size() == 1) loop_->Post([this] { RunVisits(); });
}

void LoopInspector::RunVisits() {
  std::vector<Visit> visits;
  {
    const Lock lock(mutex_);
    visits.swap(visits_);
  }
  for (Visit& visit : visits) {
    const ServerView server{*admin_, serves_};
    visit(&server);
  }
}

}  // namespace gcs::http
