#include "base/program.h"
#include "server/app/flags.h"
#include "server/app/logging.h"
#include "server/app/ray_export.h"
#include "server/app/ray_flags.h"
#include "server/app/server.h"

namespace {

int Run(const absl::StatusOr<gcs::ServerSettings>& settings) {
  absl::Status status = settings.status();
  if (status.ok())
    status = settings->export_to ? gcs::RunRayExport(*settings) : gcs::RunServer(*settings);
  if (!status.ok()) gcs::Log(gcs::Severity::kError, status.message());
  gcs::FlushLog();
  return status.ok() ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  gcs::SetUpProgram();
  if (argc > 0 && gcs::IsRayServer(argv[0])) return Run(gcs::ParseRayFlags(argc, argv));
  const auto parsed = gcs::ParseServerFlags(argc, argv);
  const auto* settings = std::get_if<gcs::ServerSettings>(&parsed);
  if (settings == nullptr) return *std::get_if<int>(&parsed);
  gcs::LogWriter writer = gcs::StandardLogWriter(settings->logs_json);
  if (settings->is_for_gcsctl) {
    writer = [writer](gcs::Severity severity, absl::Time time, absl::string_view line) {
      if (severity == gcs::Severity::kError) writer(severity, time, line);
    };
  }
  gcs::StartLog(writer);
  return Run(*settings);
}
