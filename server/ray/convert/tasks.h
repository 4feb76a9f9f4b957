#pragma once

#include <optional>

#include "gcs/v1/task.pb.h"
#include "ray/events.pb.h"
#include "ray/task_events.pb.h"
#include "server/ray/convert/wire.h"
#include "server/schema/task_demand.h"

// An attempt's `payload` is Ray's TaskEvents without what the attempt itself holds: its ids, its
// name, and the profile events, which are its `spans`.
namespace gcs::ray {

// `news` must have well-formed task and job ids, and is used up. Returns how many spans made way
// for newer ones.
int Merge(wire::TaskEvents& news, size_t max_spans, v1::TaskEvents& attempt);

wire::TaskEvents ToRay(const v1::TaskEvents& attempt);

// The furthest that the attempt has come, whatever the times say.
wire::TaskStatus StatusOf(const wire::TaskEvents& events);

// As control::FindTaskDemand.
std::optional<control::TaskDemand> DemandOf(const v1::TaskEvents& attempt);

// An attempt's payload without its runtime environment, whose variables may be secrets.
std::string PayloadWithoutSecrets(const v1::TaskEvents& attempt);

// Nothing for an event that is not about a task.
std::optional<wire::TaskEvents> ToTaskEvents(const wire::events::RayEvent& event);

}  // namespace gcs::ray
