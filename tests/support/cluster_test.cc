#include "tests/support/cluster_test.h"

#include "absl/strings/escaping.h"
#include "accessors/admin_accessor.h"
#include "accessors/job_info_accessor.h"
#include "accessors/key_value_accessor.h"
#include "accessors/node_info_accessor.h"
#include "accessors/task_info_accessor.h"
#include "accessors/worker_info_accessor.h"
#include "client/remote/remote.h"
#include "server/app/core.h"
#include "server/state/database.h"

namespace gcs {

struct ClusterTest::Server {
  Random random;
  std::unique_ptr<Core> core{};
};

struct ClusterTest::Client {
  std::shared_ptr<client::Engine> engine;
  client::RemoteAccessors<> accessors;
};

ClusterTest::ClusterTest() = default;

ClusterTest::~ClusterTest() {
  CloseClients();
  CrashServer();
  loop_.RunUntilIdle();
}

void ClusterTest::CloseClients() {
  for (const auto& client : clients_) client->engine->Close([] {});
}

void ClusterTest::SetUp() {
  Must(StartServer());
  store_ = &NewClient();
}

void ClusterTest::CrashServer() {
  on_crash_();
  network_.SetServer(nullptr);
  server_.reset();
}

absl::Status ClusterTest::StartServer() {
  server_ = std::make_unique<Server>(Random(++seed_));
  const auto ready = [this] {
    network_.SetServer(&server_->core->dispatcher());
    on_ready_();
  };
  const auto failed = [this](absl::Status status) { server_failure_ = std::move(status); };
  GCS_ASSIGN_OR_RETURN(server_->core, Core::Load(loop_, server_->random, {loop_, loop_},
                                                 storage_.Open(), options_, {ready, failed}));
  on_loaded_();
  GCS_RETURN_IF_ERROR(server_->core->Start());
  loop_.RunUntilIdle();
  return absl::OkStatus();
}

void ClusterTest::RestartServer() {
  CrashServer();
  Must(StartServer());
  AwaitReconnect();
}

Core& ClusterTest::core() { return *server_->core; }

Accessors& ClusterTest::NewClient(ClientOptions options) {
  if (!options.executor) options.executor = std::make_shared<InlineExecutor>();
  const auto engine = client::Engine::Start(loop_, network_, Random(++seed_), options);
  clients_.push_back(
      std::make_unique<Client>(engine, client::RemoteAccessors<>({engine, options.timeout})));
  loop_.RunUntilIdle();
  return clients_.back()->accessors;
}

void ClusterTest::AddNode(const std::string& id, absl::Duration timeout) {
  v1::Node node;
  node.set_id(id);
  node.set_timeout_ms(absl::ToInt64Milliseconds(timeout));
  Must(CALL(Registration, store().Nodes().AsyncRegister(node, done)));
}

void ClusterTest::KillNode(const std::string& id) {
  Must(CALL(Revision, store().Nodes().AsyncUnregister(id, done)));
}

void ClusterTest::AddJob(const std::string& id, const std::string& driver_node) {
  v1::Job job;
  job.set_id(id);
  job.mutable_driver()->set_node_id(driver_node);
  Must(CALL(Revision, store().Jobs().AsyncAdd(job, done)));
}

void ClusterTest::FinishJob(const std::string& id) {
  Must(CALL(Revision, store().Jobs().AsyncMarkFinished(id, done)));
}

void ClusterTest::AddWorker(const std::string& id, const std::string& node_id) {
  v1::Worker worker;
  worker.set_id(id);
  worker.set_node_id(node_id);
  Must(CALL(Revision, store().Workers().AsyncAdd(worker, done)));
}

void ClusterTest::AddTask(const std::string& id, const std::string& job_id) {
  v1::Task task;
  task.set_id(id);
  task.set_job_id(job_id);
  Must(CALL(Revision, store().Tasks().AsyncAdd(task, done)));
}

Revision ClusterTest::Put(const std::string& key, const std::string& value) {
  return Must(CALL(PutResult, store().Kv().AsyncPut("ns", key, value, done))).revision;
}

void ClusterTest::Delete(const std::string& key) {
  EXPECT_TRUE(Must(CALL(bool, store().Kv().AsyncDelete("ns", key, done))));
}

std::string ClusterTest::Value(const std::string& key) {
  auto entry = CALL(v1::KeyValue, store().Kv().AsyncGet("ns", key, done));
  return absl::IsNotFound(entry.status()) ? "absent" : Must(std::move(entry)).value();
}

uint64_t ClusterTest::Rows(const std::string& table) {
  const auto status = Must(CALL(v1::ServerStatus, store().Admin().AsyncGetStatus(done)));
  for (const v1::TableStatus& one : status.tables()) {
    if (one.name() == table) return one.rows();
  }
  throw std::runtime_error("there is no table " + table);
}

std::vector<std::string> ClusterTest::DumpState() {
  std::vector<std::string> lines;
  const state::Database& database = core().env().durable;
  for (const state::TableSpec* table : database.tables()) {
    const state::View& view = database.view(*table);
    for (const state::RowTree* tree : {&view.rows, &view.index}) {
      for (auto at = tree->Seek(""); at.valid(); at.Next()) {
        const state::Row& row = at.row();
        lines.push_back(absl::StrCat(table->name, " ", absl::CHexEscape(row.key()), " @",
                                     row.revision(), " ", absl::CHexEscape(row.value())));
      }
    }
    lines.push_back(absl::StrCat(table->name, ": ", database.size(*table).rows, " rows of ",
                                 database.size(*table).bytes, " bytes"));
  }
  return lines;
}

}  // namespace gcs
