#include "server/transport/standard_services.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include "base/bytes.h"
#include "base/files.h"
#include "base/status.h"
#include "grpc/health/v1/health.pb.h"
#include "grpc/reflection/v1/reflection.pb.h"
#include "net/grpc_bytes.h"

namespace gcs::rpc {
namespace {

namespace health = grpc::health::v1;
namespace reflection = grpc::reflection::v1;
using google::protobuf::DescriptorPool;
using google::protobuf::FieldDescriptor;
using google::protobuf::FileDescriptor;

constexpr absl::Duration kWatchPeriod = absl::Milliseconds(100);

// A server that cannot serve refuses a Check before it gets here. A Watch says NOT_SERVING
// meanwhile.
class HealthHandler final : public ServerCall::Handler {
 public:
  HealthHandler(ServerCall& call, const ServiceNames& services, bool watches, EventLoop& loop,
                const control::Role& role)
      : call_(call), services_(services), watches_(watches), role_(role), look_(loop, [this] {
          TellChange();
        }) {
    call.Read();
  }

  void OnMessage(grpc::ByteBuffer& message) override {
    health::HealthCheckRequest request;
    if (const absl::Status parsed = ParseRequest(message, request); !parsed.ok())
      return call_.Finish(parsed);
    const bool known = request.service().empty() || services_.contains(request.service());
    health::HealthCheckResponse response;
    response.set_status(health::HealthCheckResponse::SERVING);
    if (watches_) {
      is_known_ = known;
      TellChange();
    } else if (known) {
      call_.WriteAndFinish(ToBuffer(response));
    } else {
      call_.Finish(NotFound("there is no service ", Quoted(request.service())));
    }
  }

  void OnEndOfMessages() override { call_.Finish(Invalid("the call has no request")); }
  void OnWritten() override {
    if (is_known_) look_.FireWithin(kWatchPeriod);
  }

 private:
  void TellChange() {
    health::HealthCheckResponse response;
    response.set_status(!is_known_              ? health::HealthCheckResponse::SERVICE_UNKNOWN
                        : role_.may_be_replaced ? health::HealthCheckResponse::NOT_SERVING
                                                : health::HealthCheckResponse::SERVING);
    if (std::exchange(told_, response.status()) == response.status())
      return look_.FireWithin(kWatchPeriod);
    call_.Write(ToBuffer(response));
  }

  ServerCall& call_;
  const ServiceNames& services_;
  const bool watches_;
  const control::Role& role_;
  bool is_known_ = false;
  health::HealthCheckResponse::ServingStatus told_ = health::HealthCheckResponse::UNKNOWN;
  Timer look_;
};

class ReflectionHandler final : public ServerCall::Handler {
 public:
  ReflectionHandler(ServerCall& call, const ServiceNames& services)
      : call_(call), services_(services) {
    call.Read();
  }

  void OnMessage(grpc::ByteBuffer& message) override {
    reflection::ServerReflectionResponse response;
    reflection::ServerReflectionRequest& request = *response.mutable_original_request();
    if (const absl::Status parsed = ParseRequest(message, request); !parsed.ok())
      return call_.Finish(parsed);
    response.set_valid_host(request.host());
    if (!Answer(request, response)) {
      response.mutable_error_response()->set_error_code(grpc::StatusCode::NOT_FOUND);
      response.mutable_error_response()->set_error_message("no such file or symbol");
    }
    call_.Write(ToBuffer(response));
  }

  void OnWritten() override { call_.Read(); }
  void OnEndOfMessages() override { call_.Finish(absl::OkStatus()); }

 private:
  bool Answer(const reflection::ServerReflectionRequest& request,
              reflection::ServerReflectionResponse& response) const {
    const DescriptorPool& pool = *DescriptorPool::generated_pool();
    if (request.has_list_services()) {
      for (const std::string& name : services_) {
        response.mutable_list_services_response()->add_service()->set_name(name);
      }
      return true;
    }
    if (request.has_all_extension_numbers_of_type()) {
      const auto* type = pool.FindMessageTypeByName(request.all_extension_numbers_of_type());
      if (type == nullptr) return false;
      std::vector<const FieldDescriptor*> extensions;
      pool.FindAllExtensions(type, &extensions);
      auto& numbers = *response.mutable_all_extension_numbers_response();
      numbers.set_base_type_name(type->full_name());
      for (const auto* extension : extensions) numbers.add_extension_number(extension->number());
      return true;
    }
    const FileDescriptor* file = FindFile(pool, request);
    if (file == nullptr) return false;
    std::set<const FileDescriptor*> added;
    AddWithImports(*file, added, *response.mutable_file_descriptor_response());
    return true;
  }

  static const FileDescriptor* FindFile(const DescriptorPool& pool,
                                        const reflection::ServerReflectionRequest& request) {
    if (request.has_file_by_filename()) return pool.FindFileByName(request.file_by_filename());
    if (request.has_file_containing_symbol()) {
      return pool.FindFileContainingSymbol(request.file_containing_symbol());
    }
    const auto& wanted = request.file_containing_extension();
    const auto* type = pool.FindMessageTypeByName(wanted.containing_type());
    if (type == nullptr) return nullptr;
    const auto* extension = pool.FindExtensionByNumber(type, wanted.extension_number());
    return extension == nullptr ? nullptr : extension->file();
  }

  static void AddWithImports(const FileDescriptor& file, std::set<const FileDescriptor*>& added,
                             reflection::FileDescriptorResponse& response) {
    if (!added.insert(&file).second) return;
    google::protobuf::FileDescriptorProto proto;
    file.CopyTo(&proto);
    file.CopyJsonNameTo(&proto);
    response.add_file_descriptor_proto(proto.SerializeAsString());
    for (int i = 0; i < file.dependency_count(); ++i) {
      AddWithImports(*file.dependency(i), added, response);
    }
  }

  ServerCall& call_;
  const ServiceNames& services_;
};

}  // namespace

void AddStandardServices(ServiceNames& services) {
  services.insert({"grpc.health.v1.Health", "grpc.reflection.v1.ServerReflection"});
}

std::unique_ptr<ServerCall::Handler> ServeStandard(ServerCall& call, const ServiceNames& services,
                                                   EventLoop& loop, const control::Role& role) {
  const absl::string_view path = call.path();
  const bool watches = path == "/grpc.health.v1.Health/Watch";
  if (watches || path == kHealthCheckPath) {
    return std::make_unique<HealthHandler>(call, services, watches, loop, role);
  }
  // The two versions differ in name only.
  if (path == "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo" ||
      path == "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo") {
    return std::make_unique<ReflectionHandler>(call, services);
  }
  return nullptr;
}

}  // namespace gcs::rpc
