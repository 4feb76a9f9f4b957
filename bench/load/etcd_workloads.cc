#include "bench/load/network.h"
#include "etcd.pb.h"

namespace gcs::bench {
namespace {

namespace etcd = etcdserverpb;

// Returns once the server answers.
absl::StatusOr<Link*> Connect(const Arguments& a) {
  auto& link = Lasting<Link>(a);
  const auto ask = [&](Pipeline::Done done) {
    etcd::RangeRequest request;
    request.set_key("none");
    link.Call<etcd::RangeResponse>(request, done);
  };
  GCS_RETURN_IF_ERROR(Pipeline::Run(1, 1, ask, OnNetwork()).status());
  return &link;
}

absl::Status Put(const Arguments& a) {
  GCS_ASSIGN_OR_RETURN(Link* const link, Connect(a));
  const auto put = [&](Pipeline::Done done) {
    etcd::PutRequest request;
    request.set_key(a.Key(done.number));
    request.set_value(a.Value(done.number));
    link->Call<etcd::PutResponse>(
        request, Checking(done, [](const auto& reply) { return reply.header().revision() > 0; }));
  };
  return Measure(a, put, OnNetwork());
}

absl::Status Get(const Arguments& a) {
  GCS_ASSIGN_OR_RETURN(Link* const link, Connect(a));
  const auto get = [&](Pipeline::Done done) {
    etcd::RangeRequest request;
    request.set_key(a.Key(done.number));
    link->Call<etcd::RangeResponse>(request, Checking(done, [&a, done](const auto& reply) {
                                      return reply.kvs_size() == 1 &&
                                             reply.kvs(0).value() == a.Value(done.number);
                                    }));
  };
  return Measure(a, get, OnNetwork());
}

}  // namespace

void AddEtcdWorkloads(Workloads& workloads) {
  workloads.insert({{"etcd-put", Put}, {"etcd-get", Get}});
}

}  // namespace gcs::bench
