#include "client/internal/engine.h"

#include "base/status.h"
#include "client/internal/connection.h"
#include "client/internal/fork.h"
#include "client/internal/terms.h"
#include "client/internal/watches.h"

namespace gcs::client {
namespace {

absl::Status Destroyed() { return absl::CancelledError("the client was destroyed"); }

}  // namespace

Engine::Engine(EventLoop& loop, const ClientOptions& options, Clock clock)
    : loop_(loop),
      delivery_(std::make_shared<Delivery>(options.executor)),
      clock_(std::make_shared<Clock>(std::move(clock))),
      reporter_(options, delivery_, gate_) {}

Engine::~Engine() = default;

std::shared_ptr<Engine> Engine::Start(EventLoop& loop, Transport& transport, Random random,
                                      const ClientOptions& options, Clock clock) {
  if (!clock) clock = [&loop] { return loop.Monotonic(); };
  std::shared_ptr<Engine> engine(new Engine(loop, options, std::move(clock)));
  const auto release = [weak = std::weak_ptr(engine)](size_t bytes) {
    if (const auto self = weak.lock()) {
      self->RunOnLoop([self = self.get(), bytes] { self->connection_->ReleaseChanges(bytes); });
    }
  };
  engine->RunOnLoop([self = engine.get(), &loop, &transport, random, options, release] {
    self->connection_ = std::make_unique<Connection>(loop, transport, random, options,
                                                     *self->delivery_, self->reporter_);
    self->watches_ = std::make_unique<Watches>(loop, *self->connection_, release);
    self->terms_ = std::make_unique<Terms>(loop, *self);
  });
  return engine;
}

bool Engine::Enqueue(Job& job) {
  if (closed_) return false;
  jobs_.push_back(std::move(job));
  if (jobs_.size() == 1) loop_.Post([self = shared_from_this()] { self->RunJobs(); });
  return true;
}

void Engine::RunJobs() {
  {
    const Lock lock(mutex_);
    running_.swap(jobs_);
  }
  for (Job& job : running_) {
    if (job.work) {
      job.work();
    } else {
      connection_->Start(std::move(job.call));
    }
  }
  running_.clear();
}

void Engine::Submit(Call call) {
  absl::Status refusal = IsForked() ? Forked() : call.refusal;
  Job job{std::move(call)};
  if (refusal.ok()) {
    const Lock lock(mutex_);
    if (Enqueue(job)) return;
    refusal = Destroyed();
  }
  delivery_->Push({std::move(job.call.done), refusal});
}

std::shared_ptr<Gate> Engine::NewGate() {
  auto gate = std::make_shared<Gate>();
  const Lock lock(mutex_);
  if (gates_.size() == gates_.capacity()) {
    std::erase_if(gates_, [](const auto& old) { return old.expired(); });
    gates_.reserve(2 * gates_.size());
  }
  gates_.push_back(gate);
  return gate;
}

void Engine::RunOnLoop(Work work) {
  if (IsForked()) return;
  Job job{.work = std::move(work)};
  const Lock lock(mutex_);
  Enqueue(job);
}

Subscription Engine::Subscribe(std::shared_ptr<Watch> watch, std::string topic) {
  if (!IsForked()) {
    const Lock lock(mutex_);
    const uint64_t id = ++watches_made_;
    Job job{.work = [this, id, watch] {
      watches_->Add(id, watch, [engine = weak_from_this(), id] {
        if (const auto self = engine.lock()) self->Unlist(id);
      });
    }};
    if (Enqueue(job)) {
      if (!topic.empty()) topics_.emplace(topic, id);
      listed_[id] = {watch, std::move(topic)};
      return Subscription([engine = weak_from_this(), weak = std::weak_ptr(watch), id] {
        if (const auto cancelled = weak.lock()) cancelled->gate.Close();
        if (const auto self = engine.lock()) self->Cancel(id);
      });
    }
  }
  delivery_->Push({StatusOnly(std::move(watch->done)), IsForked() ? Forked() : Destroyed()});
  return {};
}

void Engine::Cancel(uint64_t id) {
  RunOnLoop([this, id] { watches_->Cancel(id); });
}

void Engine::Unlist(uint64_t id) {
  const Lock lock(mutex_);
  topics_.erase({listed_.at(id).topic, id});
  listed_.erase(id);
}

void Engine::CancelTopic(const std::string& topic, StatusCallback done) {
  if (IsForked()) return delivery_->Push({StatusOnly(std::move(done)), Forked()});
  std::vector<std::pair<uint64_t, std::shared_ptr<Watch>>> found;
  {
    const Lock lock(mutex_);
    for (auto at = topics_.lower_bound({topic, 0}); at != topics_.end() && at->first == topic;
         ++at) {
      found.emplace_back(at->second, listed_.at(at->second).watch);
    }
  }
  for (const auto& [id, watch] : found) {
    watch->gate.Close();
    Cancel(id);
  }
  delivery_->Push({StatusOnly(std::move(done))});
}

void Engine::Close(Work then) {
  std::vector<std::shared_ptr<Watch>> open;
  std::vector<std::shared_ptr<Gate>> gates = {gate_};
  {
    const Lock lock(mutex_);
    for (const std::weak_ptr<Gate>& weak : gates_) {
      if (auto gate = weak.lock()) gates.push_back(std::move(gate));
    }
    for (const auto& [id, listed] : listed_) open.push_back(listed.watch);
    Job job{.work = [this, then = std::move(then)]() mutable {
      terms_->EndAll();
      heartbeats_.StopAll();
      terms_.reset();
      watches_.reset();
      connection_.reset();
      then();
    }};
    Enqueue(job);
    closed_ = true;
  }
  for (const std::shared_ptr<Gate>& gate : gates) gate->Close();
  for (const std::shared_ptr<Watch>& watch : open) watch->gate.Close();
}

}  // namespace gcs::client
