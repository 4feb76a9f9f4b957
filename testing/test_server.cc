#include "testing/test_server.h"

#include <future>
#include <list>
#include <thread>

#include "client/remote/remote.h"
#include "server/app/core.h"
#include "storage/local/memory_backend.h"
#include "testing/manual_loop.h"
#include "testing/test_network.h"

namespace gcs {
namespace {

// Longer than a client's pause between attempts.
constexpr absl::Duration kReconnectTime = absl::Milliseconds(500);

// Runs by itself whatever is posted, but lets no time pass.
class Loop final : public ManualLoop {
 public:
  void Post(Work work) override {
    ManualLoop::Post(std::move(work));
    const Lock lock(mutex_);
    has_work_ = true;
    mutex_.Notify();
  }

  // Runs `work` on the thread, outside any turn of the loop, and waits for what that leads to.
  void Do(Work work) {
    std::future<void> done;
    {
      const Lock lock(mutex_);
      done = orders_.emplace_back(std::move(work), std::promise<void>()).second.get_future();
      mutex_.Notify();
    }
    done.wait();
  }

  bool IsOnThread() const { return std::this_thread::get_id() == id_; }

  void Stop() {
    Do([this] { is_stopped_ = true; });
    thread_.join();
  }

 private:
  using Orders = std::list<std::pair<Work, std::promise<void>>>;

  void Run() {
    while (!is_stopped_) {
      Orders orders;
      {
        const Lock lock(mutex_);
        while (!std::exchange(has_work_, false) && orders_.empty()) mutex_.Wait();
        orders.swap(orders_);
      }
      RunUntilIdle();
      for (auto& [work, done] : orders) {
        work();
        RunUntilIdle();
        done.set_value();
      }
    }
  }

  Mutex mutex_;
  bool has_work_ ABSL_GUARDED_BY(mutex_) = false;
  Orders orders_ ABSL_GUARDED_BY(mutex_);
  bool is_stopped_ = false;
  std::thread thread_{[this] { Run(); }};
  const std::thread::id id_ = thread_.get_id();
};

}  // namespace

// All but the loop belongs to the loop's thread.
class TestServer::World {
 public:
  struct Link {
    std::unique_ptr<TestNetwork> network;
    std::shared_ptr<client::Engine> engine;
  };

  void Start() {
    const auto fail = [](const absl::Status& status) { GCS_CHECK(status.ok()); };
    auto loaded = Core::Load(loop, random, {loop, loop}, storage::OpenMemory(loop, &contents_), {},
                             {[this] { Attach(&core_->dispatcher()); }, fail});
    fail(loaded.status());
    core_ = *std::move(loaded);
    fail(core_->Start());
  }

  void Crash() {
    Attach(nullptr);
    core_.reset();
  }

  void Attach(rpc::Dispatcher* attached) {
    server = attached;
    for (const Link& link : links) link.network->SetServer(server);
  }

  Random random{1};
  rpc::Dispatcher* server = nullptr;
  std::list<Link> links;
  std::atomic<bool> is_over = false;
  Loop loop;

 private:
  storage::MemoryContents contents_;
  std::unique_ptr<Core> core_;
};

class TestServer::Client final : public client::RemoteAccessors<GcsClient> {
 public:
  Client(std::shared_ptr<World> world, const World::Link& link, absl::Duration timeout)
      : RemoteAccessors({link.engine, timeout}),
        network(*link.network),
        world_(std::move(world)),
        engine_(link.engine) {}

  ~Client() override {
    engine_->Close([] {});
    if (!world_->is_over && !world_->loop.IsOnThread()) world_->loop.Do([] {});
  }

  ConnectionState state() const override { return engine_->state(); }

  TestNetwork& network;

 private:
  const std::shared_ptr<World> world_;
  const std::shared_ptr<client::Engine> engine_;
};

TestServer::TestServer() : world_(std::make_shared<World>()) {
  world_->loop.Do([this] { world_->Start(); });
}

TestServer::~TestServer() {
  world_->loop.Do([this] {
    for (const World::Link& link : world_->links) link.engine->Close([] {});
  });
  world_->loop.Do([this] { world_->Crash(); });
  world_->is_over = true;
  world_->loop.Stop();
}

std::unique_ptr<GcsClient> TestServer::Connect(ClientOptions options) {
  if (!options.executor) options.executor = std::make_shared<InlineExecutor>();
  options.address = "test-server:1";
  World::Link* link = nullptr;
  world_->loop.Do([&] {
    link = &world_->links.emplace_back(std::make_unique<TestNetwork>(world_->loop));
    link->network->SetServer(world_->server);
    link->engine = client::Engine::Start(
        world_->loop, *link->network, Random(world_->random.Next()), options, world_->loop.clock());
  });
  return std::make_unique<Client>(world_, *link, options.timeout);
}

void TestServer::Advance(absl::Duration time) {
  world_->loop.Do([&] { world_->loop.Advance(time); });
}

absl::Time TestServer::Now() { return world_->loop.Now(); }

void TestServer::Restart() {
  world_->loop.Do([this] { world_->Crash(); });
  world_->loop.Do([this] { world_->Start(); });
  Advance(kReconnectTime);
}

void TestServer::CutOff(GcsClient& client) {
  world_->loop.Do([&network = dynamic_cast<Client&>(client).network] { network.hangs = true; });
}

void TestServer::Reconnect(GcsClient& client) {
  world_->loop.Do([&network = dynamic_cast<Client&>(client).network] {
    network.BreakStreams();
    network.hangs = false;
  });
  Advance(kReconnectTime);
}

}  // namespace gcs
