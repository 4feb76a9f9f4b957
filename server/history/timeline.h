#pragma once

#include "gcs/v1/history.pb.h"
#include "server/access/identity.h"
#include "storage/history/archive.h"

namespace gcs::history {

// Reads one page of the timeline, which is bounded in events, in bytes and in bytes looked at. A
// damaged file counts as a gap. If there is an identity, its rights apply. It blocks.
absl::Status ListEvents(const Archive& archive, const Catalog& catalog,
                        const v1::ListHistoryEventsRequest& request,
                        const access::Identity* identity, v1::ListHistoryEventsReply& reply);

v1::HistoryGap Describe(const Gap& gap);

}  // namespace gcs::history
