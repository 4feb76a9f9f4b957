#pragma once

#include <grpcpp/generic/generic_stub.h>

#include <memory>
#include <string>

#include "bench/load/workload.h"
#include "net/grpc_bytes.h"
#include "net/grpc_loop.h"
#include "proto/methods.h"

namespace gcs::bench {

// One loop for any number of connections, which runs on its own thread until the program ends.
GrpcLoop& Network();

// What runs on that loop may outlive its workload, so it is never destroyed.
template <typename T, typename... Parts>
T& Lasting(Parts&&... parts) {
  return *new T(std::forward<Parts>(parts)...);
}

struct OnNetwork final : Executor {
  void Post(Work work) override { Network().Post(std::move(work)); }
};

// A connection of its own for plain gRPC calls, to be made on that loop.
class Link {
 public:
  explicit Link(const std::string& address);

  // For each call from now on.
  void AddMetadata(std::string key, std::string value);
  void Prepare(grpc::ClientContext& context) const;
  grpc::GenericStub& stub() { return stub_; }

  // `done` takes a StatusOr<Reply>, which has the error of a reply that holds Ray's status.
  template <typename Reply, typename Done>
  void Call(const std::string& path, const google::protobuf::Message& request, Done done) {
    Start(path, request, [done](absl::Status status, grpc::ByteBuffer& bytes) {
      Reply reply;
      if (status.ok()) status = Expect(Parse(bytes, reply));
      if constexpr (requires { reply.status().code(); }) {
        if (reply.status().code() != 0) status = Aborted(reply.status().message());
      }
      done(status.ok() ? absl::StatusOr<Reply>(std::move(reply)) : status);
    });
  }

  // For a request that only one method takes.
  template <typename Reply, typename Request, typename Done>
  void Call(const Request& request, Done done) {
    static const std::string path = PathOf(MethodTaking<Request>());
    Call<Reply>(path, request, std::move(done));
  }

 private:
  void Start(const std::string& path, const google::protobuf::Message& request,
             absl::AnyInvocable<void(absl::Status, grpc::ByteBuffer&)> done);

  grpc::GenericStub stub_;
  std::map<std::string, std::string> metadata_;
};

}  // namespace gcs::bench
