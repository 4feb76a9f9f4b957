#include "bench/load/workload.h"

#include <unistd.h>

#include <ctime>
#include <fstream>
#include <iostream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/async/event_loop.h"
#include "base/limits.h"

namespace gcs::bench {

void Print(std::initializer_list<std::pair<std::string, double>> figures) {
  const auto format = [](std::string* out, const auto& figure) {
    absl::StrAppendFormat(out, "\"%s\": %.6f", figure.first, figure.second);
  };
  std::cout << "{" << absl::StrJoin(figures, ", ", format) << "}\n" << std::flush;
}

Meter::Meter(const Arguments& arguments) : pid_(arguments.server_pid), start_(MonotonicNow()) {
  cpu_at_start_ = server_cpu_seconds();
  loop_cpu_at_start_ = loop_cpu_seconds();
}

double Meter::seconds() const { return absl::ToDoubleSeconds(MonotonicNow() - start_); }

double Meter::server_cpu_seconds() const {
  clockid_t clock = 0;
  timespec used{};
  if (clock_getcpuclockid(static_cast<pid_t>(pid_), &clock) != 0 ||
      clock_gettime(clock, &used) != 0) {
    ExitUnlessOk(Unavailable("the server has ended"));
  }
  return absl::ToDoubleSeconds(absl::DurationFromTimespec(used)) - cpu_at_start_;
}

double Meter::loop_cpu_seconds() const {
  double nanoseconds = 0;
  std::ifstream(absl::StrCat("/proc/", pid_, "/schedstat")) >> nanoseconds;
  return nanoseconds / 1e9 - loop_cpu_at_start_;
}

double Meter::server_mebibytes() const {
  double size = 0;
  double resident = 0;
  std::ifstream(absl::StrCat("/proc/", pid_, "/statm")) >> size >> resident;
  return resident * getpagesize() / kMiB;
}

absl::Status RunPhase(const Arguments& arguments, const std::string& phase,
                      absl::FunctionRef<absl::Status()> work) {
  const double start = absl::ToDoubleSeconds(MonotonicNow());
  const Meter meter(arguments);
  GCS_RETURN_IF_ERROR(Within(phase, work()));
  const double cpu = meter.server_cpu_seconds();
  Print({{phase + "_start", start},
         {phase + "_s", meter.seconds()},
         {phase + "_cpu_s", cpu},
         {phase + "_cores", cpu / meter.seconds()},
         {phase + "_loop_percent", cpu > 0 ? 100 * meter.loop_cpu_seconds() / cpu : 0},
         {phase + "_mebibytes", meter.server_mebibytes()}});
  return absl::OkStatus();
}

absl::Status Measure(const Arguments& arguments, Pipeline::Operation operation,
                     Executor&& starter) {
  const Meter meter(arguments);
  GCS_ASSIGN_OR_RETURN(const Pipeline::Timing timing,
                       Pipeline::Run(arguments.count, arguments.in_flight, std::move(operation),
                                     std::move(starter)));
  Print({{"per_second", timing.per_second()},
         {"median_us", absl::ToDoubleMicroseconds(timing.Quantile(0.5))},
         {"cpu_us", meter.server_cpu_seconds() * 1e6 / static_cast<double>(arguments.count)}});
  return absl::OkStatus();
}

void ExitUnlessOk(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << "load: " << status << "\n";
  std::_Exit(1);
}

}  // namespace gcs::bench
