#include "server/control/actor_table.h"

#include "base/bytes.h"

namespace gcs::control {

void IndexActor(const v1::Actor& actor, state::Terms& terms) {
  IndexRuntime(actor.runtime(), terms);
  terms.Add(kByJob, actor.job_id());
  terms.Add(kByNode, actor.address().node_id());
  terms.Add(kByState, StateTerm(actor.state()));
  if (actor.destroyed()) {
    terms.Add(kEnded, BigEndian(actor.revision()));
    return;
  }
  terms.Add(kRegisteredByJob, actor.job_id());
  terms.Add(kByWorker, actor.address().worker_id());
  terms.Add(kByGroup, actor.group_id());
  terms.Add(kByName, NameTerm(actor.namespace_(), actor.name()));
  // Even a detached one has to wait for its owner to finish describing it.
  const bool awaits_owner = actor.manager() == v1::ACTOR_MANAGER_SERVER &&
                            actor.state() == v1::ACTOR_STATE_DEPENDENCIES_UNREADY;
  if (actor.detached() && !awaits_owner) return;
  terms.Add(kByOwnerWorker, actor.owner().worker_id());
  terms.Add(kByOwnerNode, actor.owner().node_id());
  if (actor.owner().node_id().empty()) terms.Add(kByOwnerJob, actor.job_id());
}

}  // namespace gcs::control
