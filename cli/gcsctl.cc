#include "base/program.h"
#include "cli/commands/commands.h"
#include "cli/examples.h"

int main(int argc, char** argv) {
  namespace cli = gcs::cli;
  gcs::SetUpProgram();
  cli::App app;
  for (const auto add :
       {cli::AddServerCommands, cli::AddKeyCommands, cli::AddNodeCommands, cli::AddJobCommands,
        cli::AddWorkerCommands, cli::AddActorCommands, cli::AddGroupCommands, cli::AddTaskCommands,
        cli::AddDescribeCommands, cli::AddObjectCommands, cli::AddMessageCommands,
        cli::AddHistoryCommands, cli::AddCheckpointCommands, cli::AddBlobCommands,
        cli::AddRayCommands, cli::AddBenchCommands, cli::AddCompletionCommands}) {
    add(app);
  }
  for (const char* example : cli::kExamples) app.root().AddExample(example);
  return app.Run(argc, argv);
}
