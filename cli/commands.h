#pragma once

#include "cli/app.h"

namespace gcs::cli {

void AddStatusCommands(App& app);
void AddKeyCommands(App& app);
void AddNodeCommands(App& app);
void AddJobCommands(App& app);
void AddWorkerCommands(App& app);
void AddActorCommands(App& app);
void AddGroupCommands(App& app);
void AddTaskCommands(App& app);
void AddObjectCommands(App& app);
void AddMessageCommands(App& app);
void AddCheckpointCommands(App& app);
void AddBlobCommands(App& app);
void AddRayCommands(App& app);
void AddBenchCommands(App& app);

}  // namespace gcs::cli
