#pragma once

#include "cli/app.h"

namespace gcs::cli {

void AddServerCommands(App& app);
void AddKeyCommands(App& app);
// Adds export and import. Without a namespace, they are about all.
void AddKeyTransferCommands(App& app, Command& kv, const std::optional<std::string>& name_space);
void AddNodeCommands(App& app);
void AddJobCommands(App& app);
void AddWorkerCommands(App& app);
void AddActorCommands(App& app);
void AddGroupCommands(App& app);
void AddTaskCommands(App& app);
// To the commands for each kind of record, which have to be there.
void AddDescribeCommands(App& app);
void AddHistoryCommands(App& app);
void AddKeyHistoryCommand(App& app, Command& kv, const std::string& name_space);
void AddObjectCommands(App& app);
void AddMessageCommands(App& app);
void AddCheckpointCommands(App& app);
void AddBlobCommands(App& app);
void AddRayCommands(App& app);
void AddBenchCommands(App& app);
void AddCompletionCommands(App& app);

}  // namespace gcs::cli
