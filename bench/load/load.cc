// Puts one workload on one server. bench/compare.py runs it.

#include "base/command_line.h"
#include "base/program.h"
#include "bench/load/workload.h"

int main(int argc, char** argv) {
  namespace bench = gcs::bench;
  gcs::SetUpProgram();
  bench::Workloads workloads;
  for (const auto add :
       {bench::AddClientWorkloads, bench::AddEtcdWorkloads, bench::AddNodeWorkloads,
        bench::AddQueueWorkloads, bench::AddRayKeyWorkloads, bench::AddRayMessageWorkloads,
        bench::AddClusterWorkloads}) {
    add(workloads);
  }
  bench::Arguments arguments;
  gcs::Command command("load", "Puts one workload on one server, and prints its figures.");
  command.Required("--address", "HOST:PORT", gcs::Into(arguments.address))
      .Required("--pid", "The server's process", gcs::Into(arguments.server_pid))
      .Optional("--leader-address", "", gcs::Into(arguments.leader_address))
      .Optional("--leader-pid", "", gcs::Into(arguments.leader_pid))
      .Optional("--count", "", gcs::Into(arguments.count))
      .Optional("--in-flight", "", gcs::Into(arguments.in_flight))
      .Optional("--subscribers", "", gcs::Into(arguments.subscribers))
      .Optional("--records", "", gcs::Into(arguments.records))
      .Optional("--prefix", "", gcs::Into(arguments.prefix))
      .Optional("--token", "", gcs::Into(arguments.token))
      .Optional("--period", "", gcs::Into(arguments.period))
      .Optional("--window", "", gcs::Into(arguments.window));
  bench::Workloads::mapped_type chosen = nullptr;
  for (const auto& [name, run] : workloads) {
    command.Add(name, "").OnChosen([&chosen, run] { chosen = run; });
  }
  if (const std::optional<int> exit_code = command.Parse(argc, argv)) return *exit_code;
  bench::ExitUnlessOk(chosen(arguments));
  // The network thread, and all that it serves, are left to the system.
  std::_Exit(0);
}
