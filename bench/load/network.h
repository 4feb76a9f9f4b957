#pragma once

#include <grpcpp/generic/generic_stub.h>

#include <memory>
#include <string>

#include "accessors/await.h"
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

// For a reply that is taken in and not looked at.
struct Unparsed {};

// A connection of its own for plain gRPC calls, to be made on that loop.
class Link {
 public:
  // With a leader's address, it begins there, and tries each call again until a server answers.
  // Unless it `inflates`, compressed messages stay as they come.
  explicit Link(const Arguments& arguments, bool inflates = true);

  bool outlives_server() const { return outlives_server_; }

  // For each call from now on.
  void AddMetadata(std::string key, std::string value);
  void Prepare(grpc::ClientContext& context) const;
  grpc::GenericStub& stub() { return stub_; }

  // `done` takes a StatusOr<Reply>, which has the error of a reply that holds Ray's status.
  template <typename Reply, typename Done>
  void Call(const std::string& path, const google::protobuf::Message& request, Done done) {
    Start(path, ToBuffer(request), [done](absl::Status status, grpc::ByteBuffer& bytes) {
      Reply reply;
      if constexpr (!std::is_same_v<Reply, Unparsed>) {
        if (status.ok()) status = Expect(Parse(bytes, reply));
      }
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
  void Start(const std::string& path, const grpc::ByteBuffer& request,
             absl::AnyInvocable<void(absl::Status, grpc::ByteBuffer&)> done);

  const bool outlives_server_;
  grpc::GenericStub stub_;
  std::map<std::string, std::string> metadata_;
};

// Link::Call for any other thread, which it blocks.
template <typename Reply, typename Request>
absl::StatusOr<Reply> Ask(Link& link, const Request& request) {
  return Await<Reply>(
      [&](auto done) { Network().Post([&, done] { link.Call<Reply>(request, done); }); });
}

}  // namespace gcs::bench
