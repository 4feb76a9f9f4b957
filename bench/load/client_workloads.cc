#include "accessors/admin_accessor.h"
#include "accessors/await.h"
#include "accessors/job_info_accessor.h"
#include "accessors/key_value_accessor.h"
#include "accessors/task_info_accessor.h"
#include "bench/load/network.h"
#include "client/gcs_client.h"
#include "tools/process/process.h"

namespace gcs::bench {
namespace {

constexpr char kJob[] = "bench";

// With the default options, as a user would.
GcsClient& Connect(const Arguments& a) {
  auto client = GcsClient::Connect({.address = a.address, .token = a.token});
  ExitUnlessOk(client.status());
  return *Lasting<std::unique_ptr<GcsClient>>(*std::move(client));
}

Pipeline::Operation Putting(KeyValueAccessor& kv, const Arguments& a, const std::string& job = "") {
  return [&kv, &a, job](Pipeline::Done done) {
    kv.AsyncPut(kNamespace, a.Key(done.number), a.Value(done.number), {.job_id = job},
                Checking(done, [](const PutResult& result) { return result.created; }));
  };
}

absl::Status Put(const Arguments& a) { return Measure(a, Putting(Connect(a).Kv(), a)); }

// Goes round the first `records` keys, in a scattered order.
absl::Status Overwrite(const Arguments& a) {
  return Measure(a, [&a, &kv = Connect(a).Kv()](Pipeline::Done done) {
    kv.AsyncPut(kNamespace, a.Key(done.number * 2'654'435'761 % a.records), a.Value(done.number),
                Checking(done, [](const PutResult& result) { return !result.created; }));
  });
}

absl::Status Get(const Arguments& a) {
  return Measure(a, [&a, &kv = Connect(a).Kv()](Pipeline::Done done) {
    kv.AsyncGet(kNamespace, a.Key(done.number), Checking(done, [&a, done](const auto& entry) {
                  return entry.value() == a.Value(done.number);
                }));
  });
}

bool IsWritten(Revision revision) { return revision > 0; }

absl::Status AddTasks(const Arguments& a) {
  return Measure(a, [&a, &tasks = Connect(a).Tasks()](Pipeline::Done done) {
    v1::Task task;
    task.set_id(a.Key(done.number));
    task.set_payload(a.Value(done.number));
    tasks.AsyncAdd(std::move(task), Checking(done, IsWritten));
  });
}

absl::Status UpdateTasks(const Arguments& a) {
  return Measure(a, [&a, &tasks = Connect(a).Tasks()](Pipeline::Done done) {
    tasks.AsyncUpdate(a.Key(done.number), {.state = v1::TASK_STATE_RUNNING},
                      Checking(done, IsWritten));
  });
}

// In pages of the greatest size.
absl::Status ListAll(const Arguments& a) {
  KeyValueAccessor& kv = Connect(a).Kv();
  uint64_t listed = 0;
  PageOptions next{.limit = UINT32_MAX};
  do {
    GCS_ASSIGN_OR_RETURN(const auto page, Await<Page<v1::KeyValue>>([&](auto done) {
                           kv.AsyncList(kNamespace, a.prefix, next, done);
                         }));
    listed += page.items.size();
    next.token = page.next_token;
  } while (!next.token.empty());
  return Expect(listed == a.records);
}

absl::Status AwaitCleanups(const Arguments& a) {
  AdminAccessor& admin = Connect(a).Admin();
  return Expect(WaitUntil([&] {
    const auto status = Await<v1::ServerStatus>([&](auto done) { admin.AsyncGetStatus(done); });
    return status.ok() && status->pending_cleanups() == 0;
  }));
}

absl::Status PutForJob(const Arguments& a) {
  GcsClient& client = Connect(a);
  v1::Job job;
  job.set_id(kJob);
  client.Jobs().AsyncAdd(job, nullptr);
  return Measure(a, Putting(client.Kv(), a, kJob));
}

absl::Status FinishJob(const Arguments& a) {
  JobInfoAccessor& jobs = Connect(a).Jobs();
  GCS_RETURN_IF_ERROR(
      Await<Revision>([&](auto done) { jobs.AsyncMarkFinished(kJob, done); }).status());
  return AwaitCleanups(a);
}

absl::Status FanOut(const Arguments& a) {
  auto& delivered = Lasting<std::atomic<uint64_t>>();
  for (uint64_t number = 0; number < a.subscribers; ++number) {
    const auto on_change = [&delivered, last = Revision{0}](const auto& change) mutable {
      ExitUnlessOk(Expect(change.record.value().size() == kValueBytes &&
                          std::exchange(last, change.revision) < change.revision));
      ++delivered;
    };
    KeyValueAccessor& kv = Connect(a).Kv();
    GCS_RETURN_IF_ERROR(Await([&](auto done) {
      kv.AsyncSubscribePrefix(kNamespace, a.prefix, on_change, done).Detach();
    }));
  }
  const Pipeline::Operation put = Putting(Connect(a).Kv(), a);
  const Meter meter(a);
  GCS_RETURN_IF_ERROR(Pipeline::Run(a.count, a.in_flight, put).status());
  const uint64_t deliveries = a.count * a.subscribers;
  GCS_RETURN_IF_ERROR(Expect(WaitUntil([&] { return delivered == deliveries; })));
  Print({{"cpu_us", meter.server_cpu_seconds() * 1e6 / static_cast<double>(deliveries)}});
  return absl::OkStatus();
}

// Writes keys that none of the subscriptions to other prefixes matches.
absl::Status PutBesideWatchers(const Arguments& a) {
  KeyValueAccessor& kv = Connect(a).Kv();
  const auto subscribe = [&](Pipeline::Done done) {
    const auto on_change = [](const auto& /*change*/) { ExitUnlessOk(Expect(false)); };
    kv.AsyncSubscribePrefix(kNamespace, absl::StrCat("other/", done.number, "/"), on_change, done)
        .Detach();
  };
  GCS_RETURN_IF_ERROR(Pipeline::Run(a.subscribers, a.in_flight, subscribe).status());
  return Put(a);
}

}  // namespace

void AddClientWorkloads(Workloads& workloads) {
  workloads.insert({{"put", Put},
                    {"overwrite", Overwrite},
                    {"get", Get},
                    {"add-tasks", AddTasks},
                    {"update-tasks", UpdateTasks},
                    {"list-all", ListAll},
                    {"await-cleanups", AwaitCleanups},
                    {"put-for-job", PutForJob},
                    {"finish-job", FinishJob},
                    {"put-beside-watchers", PutBesideWatchers},
                    {"fan-out", FanOut}});
}

}  // namespace gcs::bench
