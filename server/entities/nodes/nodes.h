#pragma once

#include "gcs/v1/node.pb.h"
#include "server/engine/deadlines.h"
#include "server/engine/rule.h"

namespace gcs::control {

void AddNodeRules(Rules& rules);

// Keeps a deadline armed for each live node that sends heartbeats.
void TrackNodeDeadlines(state::Database& durable, Deadlines& deadlines);
void OnNodeSilent(Context& context, absl::string_view node_id);

absl::Status CheckNode(const v1::Node& node);
// Checks and stores a node whose id is new, from either front.
absl::Status AdmitNode(Context& context, v1::Node& node);

// These three store the record. The second is for a node that has stopped answering.
void EndNode(Context& context, v1::Node& node, v1::NodeDeath::Reason reason, std::string message);
void EndLostNode(Context& context, v1::Node& node, std::string message);
void DrainNode(Context& context, v1::Node& node, const v1::NodeDrain& drain);

absl::Status RequireNative(const v1::Node& node);

// Loads a live node in order to change it.
absl::Status RequireLiveNode(Context& context, absl::string_view node_id, Revision if_revision,
                             v1::Node& node);

}  // namespace gcs::control
