#include "base/program.h"
#include "cli/commands.h"

int main(int argc, char** argv) {
  namespace cli = gcs::cli;
  gcs::SetUpProgram();
  cli::App app;
  for (const auto add :
       {cli::AddStatusCommands, cli::AddKeyCommands, cli::AddNodeCommands, cli::AddJobCommands,
        cli::AddWorkerCommands, cli::AddActorCommands, cli::AddGroupCommands, cli::AddTaskCommands,
        cli::AddObjectCommands, cli::AddMessageCommands, cli::AddCheckpointCommands,
        cli::AddBlobCommands, cli::AddRayCommands, cli::AddBenchCommands}) {
    add(app);
  }
  return app.Run(argc, argv);
}
