"""What a node does for the server, so that it can host actors and bundles."""

import abc
from collections.abc import Callable
from functools import partial

from . import errors, v1
from .internal.feed import Change, ChangeType, Feed
from .internal.stub import Stub, call_for

_MAX_ERROR_LENGTH = 2000


class NodeHandler(abc.ABC):
    """Give it to `nodes.serve`. The methods run on the client's callback thread, in the order in
    which the server asked, and may call a blocking client. command.proto describes each command.

    A command comes once, except that start_actor and commit_bundles may come again after a restart
    of the server.
    """

    @abc.abstractmethod
    def lease_worker(self, request: v1.LeaseWorker) -> v1.LeaseResult:
        """A worker is whatever runs one actor. An exception, or an empty result, means "no room
        now"."""

    @abc.abstractmethod
    def start_actor(self, actor: v1.Actor) -> None:
        """An exception destroys the actor, with its text as the cause."""

    @abc.abstractmethod
    def stop_worker(self, request: v1.StopWorker) -> None:
        """Returns when the worker has ended. After an exception the server asks again."""

    @abc.abstractmethod
    def reconcile(self, known: v1.Reconcile) -> None:
        """The server has restarted. Stop each worker and free each bundle that it does not list."""

    def prepare_bundles(self, bundles: v1.GroupBundles) -> None:
        """Only a node with other uses for its resources needs these three. After an exception from
        the first two, the server looks elsewhere."""
        return None

    def commit_bundles(self, bundles: v1.GroupBundles) -> None:
        return None

    def release_bundles(self, bundles: v1.GroupBundles) -> None:
        return None


def _carry_out(handler: NodeHandler, command: v1.NodeCommand) -> v1.NodeCommandResult:
    action = command.WhichOneof("action")
    try:
        if action == "lease_worker":
            return v1.NodeCommandResult(lease=handler.lease_worker(command.lease_worker))
        if action == "start_actor":
            handler.start_actor(command.start_actor.actor)
        elif action is None:
            return v1.NodeCommandResult(error="this node's library does not know the command")
        elif action != "cancel_lease":  # No lease is kept waiting.
            getattr(handler, action)(getattr(command, action))
    except Exception as error:
        return v1.NodeCommandResult(error=repr(error)[:_MAX_ERROR_LENGTH])
    return v1.NodeCommandResult(worker_ended=action == "stop_worker")


async def _complete(stub: Stub, command_id: bytes, result: v1.NodeCommandResult) -> None:
    """The server would wait for ever without the result, so it has no deadline."""
    request = v1.CompleteNodeCommandRequest(command_id=command_id, result=result)
    try:
        await stub.connection.run(call_for(request, is_own=True), None)
    except errors.InvalidArgument as error:
        # Asking again would only get another grant that the server cannot take.
        request.result.Clear()
        request.result.lease.refusal.message = f"the node's answer to its lease is unfit: {error}"
        await stub.connection.run(call_for(request, is_own=True), None)


async def serve_commands(stub: Stub, node_id: bytes, handler: NodeHandler) -> Callable[[], None]:
    """Returns what ends that."""
    threads = stub.connection.threads
    # After a gap the server restates the commands that are open, and some have been seen before.
    seen: set[bytes] = set()

    def work(command: v1.NodeCommand) -> None:
        result = _carry_out(handler, command)
        threads.post(lambda: threads.spawn(_complete(stub, command.id, result)))

    def take(news: Change[v1.NodeCommand] | errors.Error) -> None:
        if isinstance(news, errors.Error):
            return
        if news.type is ChangeType.DELETE:
            seen.discard(news.record.id)
        elif news.type is ChangeType.PUT and news.record.id not in seen:
            seen.add(news.record.id)
            threads.call_back(partial(work, news.record))

    feed = Feed(stub, v1.WatchNodeCommandsRequest(node_id=node_id), v1.NodeCommand, take)
    await feed.start()
    return partial(threads.post, feed.stop)
