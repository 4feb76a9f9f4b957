#pragma once

#include <string>

#include "callbacks.h"
#include "gcs/v1/command.pb.h"

namespace gcs {

// What a node does for the server, so that it can host the actors of AsyncCreate and the bundles of
// placement groups. Give it to NodeInfoAccessor::AsyncServe. command.proto describes each command.
//
// The methods run on the client's executor, in the order in which the server asked. Call `done`
// once, from any thread, whenever the work is finished: the server waits while the node lives.
// A command comes once, except that StartActor and CommitBundles may come again after a restart of
// the server, and that a new AsyncServe gets those that were left unfinished.
class NodeHandler {
 public:
  virtual ~NodeHandler() = default;

  // A worker is whatever runs one actor, such as a process or a thread. If it ends by itself, call
  // WorkerInfoAccessor::AsyncReportFailure. An error, or an empty result, means "no room now".
  virtual void LeaseWorker(const v1::LeaseWorker& request, Callback<v1::LeaseResult> done) = 0;
  // Only a node that keeps leases waiting needs this.
  virtual void CancelLease(const std::string& /*lease_id*/) {}
  // An error destroys the actor, with the error's message as the cause.
  virtual void StartActor(const v1::Actor& actor, StatusCallback done) = 0;
  // OK tells the server that the worker has ended. After an error it asks again.
  virtual void StopWorker(const v1::StopWorker& request, StatusCallback done) = 0;

  // The server itself counts what it has placed on each node. So only a node that has other uses
  // for its resources needs these three. An error from the first two has the server look elsewhere.
  virtual void PrepareBundles(const v1::GroupBundles& /*bundles*/, StatusCallback done) {
    done({});
  }
  virtual void CommitBundles(const v1::GroupBundles& /*bundles*/, StatusCallback done) { done({}); }
  virtual void ReleaseBundles(const v1::GroupBundles& /*bundles*/, StatusCallback done) {
    done({});
  }

  // The server has restarted. Stop each leased worker and free each bundle that it does not list.
  // CancelLease has just been called for its abandoned leases.
  virtual void Reconcile(const v1::Reconcile& known, StatusCallback done) = 0;
};

}  // namespace gcs
