#include <iostream>

#include "base/log.h"
#include "base/program.h"
#include "server/flags.h"
#include "server/ray_flags.h"
#include "server/server.h"

namespace {

int RunForRay(int argc, char** argv) {
  const absl::StatusOr<gcs::ServerSettings> settings = gcs::ParseRayFlags(argc, argv);
  const absl::Status status = settings.ok() ? gcs::RunServer(*settings) : settings.status();
  if (!status.ok()) gcs::Log(gcs::Severity::kError, status.message());
  return status.ok() ? 0 : 1;
}

int Run(int argc, char** argv) {
  const auto parsed = gcs::ParseServerFlags(argc, argv);
  const auto* settings = std::get_if<gcs::ServerSettings>(&parsed);
  if (settings == nullptr) return *std::get_if<int>(&parsed);
  const absl::Status status = gcs::RunServer(*settings);
  if (!status.ok()) std::cerr << "gcsd: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  gcs::SetUpProgram();
  return argc > 0 && gcs::IsRayServer(argv[0]) ? RunForRay(argc, argv) : Run(argc, argv);
}
