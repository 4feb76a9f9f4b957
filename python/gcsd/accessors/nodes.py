"""Membership and resources."""

from __future__ import annotations

import builtins
import contextlib
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from .. import errors, v1
from ..internal.stub import Accessor, Bytes, Mode, Stub, method, to_bytes
from ..node_handler import NodeHandler, serve_commands
from ..term import Term
from ..watch import Watch

# The server asks for so many.
_HEARTBEATS_PER_TIMEOUT = 4


@dataclass
class OwnNode:
    """One that this client has registered as itself."""

    term: Term
    report: v1.ReportResourcesRequest | None = None


class Nodes(Accessor[Mode]):
    """Death is final: a node that comes back needs a new id."""

    def __init__(self, stub: Stub, own: dict[bytes, OwnNode]) -> None:
        super().__init__(stub)
        self._own = own

    @method
    async def register_self(self, node: v1.Node) -> Term:
        """Registers the node, and from then on sends its heartbeats. A node that is cut off never
        hears of its death, so it must run its actors only while the term is held, or they may run
        twice."""
        node_id, start = node.id, time.monotonic()
        length = _HEARTBEATS_PER_TIMEOUT * (await self._register(node)).heartbeat_interval_ms / 1000

        def on_renewed(reply: bytes) -> None:
            if not v1.HeartbeatReply.FromString(reply).has_resource_report and own.report:
                self._stub.connection.threads.spawn(self._report_again(own))

        heartbeat = v1.HeartbeatRequest(node_id=node_id)
        own = OwnNode(Term(self._stub, f"node {node_id!r}", heartbeat, length, start, on_renewed))
        self._own[node_id] = own
        return own.term

    async def _report_again(self, own: OwnNode) -> None:
        with contextlib.suppress(errors.Error):
            await self._stub.send(
                own.report or v1.ReportResourcesRequest(), v1.ReportResourcesReply
            )

    async def _register(self, node: v1.Node) -> v1.RegisterNodeReply:
        return await self._stub.send(
            v1.RegisterNodeRequest(node=node),
            v1.RegisterNodeReply,
            needs_api_2=bool(node.namespace),
        )

    @method
    async def register(self, node: v1.Node) -> v1.RegisterNodeReply:
        """For a caller that sends the heartbeats itself."""
        return await self._register(node)

    @method
    async def heartbeat(self, node_id: Bytes) -> None:
        request = v1.HeartbeatRequest(node_id=to_bytes(node_id))
        await self._stub.send(request, v1.HeartbeatReply)

    @method
    async def serve(self, node_id: Bytes, handler: NodeHandler) -> Callable[[], None]:
        """Has `handler` carry out the server's commands for the node. Returns what ends that."""
        return await serve_commands(self._stub, to_bytes(node_id), handler)

    @method
    async def unregister(self, node_id: Bytes, message: str = "", *, if_revision: int = 0) -> int:
        """Declares the node dead. No error if it already is."""
        request = v1.UnregisterNodeRequest(
            node_id=to_bytes(node_id), message=message, if_revision=if_revision
        )
        reply = await self._stub.send(request, v1.UnregisterNodeReply)
        if own := self._own.pop(request.node_id, None):
            own.term._end()
        return reply.revision

    @method
    async def drain(
        self, node_id: Bytes, drain: v1.NodeDrain | None = None, *, if_revision: int = 0
    ) -> int:
        """It keeps its work, but gets no new task leases, actors or bundles."""
        request = v1.DrainNodeRequest(
            node_id=to_bytes(node_id), drain=drain, if_revision=if_revision
        )
        return (await self._stub.send(request, v1.DrainNodeReply)).revision

    @method
    async def undrain(self, node_id: Bytes, *, if_revision: int = 0) -> int:
        request = v1.UndrainNodeRequest(node_id=to_bytes(node_id), if_revision=if_revision)
        return (await self._stub.send(request, v1.UndrainNodeReply)).revision

    @method
    async def update_labels(
        self,
        node_id: Bytes,
        labels: Mapping[str, str] | None = None,
        *,
        remove: Iterable[str] = (),
        if_revision: int = 0,
    ) -> int:
        request = v1.UpdateNodeLabelsRequest(
            node_id=to_bytes(node_id), set=labels, remove=remove, if_revision=if_revision
        )
        return (await self._stub.send(request, v1.UpdateNodeLabelsReply)).revision

    @method
    async def get(self, node_id: Bytes) -> v1.Node:
        request = v1.GetNodeRequest(node_id=to_bytes(node_id))
        return (await self._stub.send(request, v1.GetNodeReply)).node

    @method
    async def list(
        self,
        *,
        state: v1.NodeState | None = None,
        labels: Mapping[str, str] | None = None,
        limit: int | None = None,
    ) -> builtins.list[v1.Node]:
        request = v1.ListNodesRequest(state=state, labels=labels)
        return await self._stub.collect(request, v1.ListNodesReply, limit)

    @method
    async def watch(
        self, node_id: Bytes = b"", *, resume_from: v1.Cursor | None = None
    ) -> Watch[v1.Node]:
        """Of one, or without an id of all."""
        request = v1.WatchNodesRequest(node_id=to_bytes(node_id), resume_from=resume_from)
        return await Watch._open(self._stub, request, v1.Node)

    @method
    async def update_resources(
        self,
        node_id: Bytes,
        totals: Mapping[str, float] | None = None,
        *,
        remove: Iterable[str] = (),
        if_revision: int = 0,
    ) -> int:
        request = v1.UpdateResourcesRequest(
            node_id=to_bytes(node_id), set=totals, remove=remove, if_revision=if_revision
        )
        return (await self._stub.send(request, v1.UpdateResourcesReply)).revision

    @method
    async def report_resources(
        self, node_id: Bytes, available: Mapping[str, float], load: Bytes = b""
    ) -> None:
        """For a node of register_self, the last report is sent again after the server restarts."""
        request = v1.ReportResourcesRequest(
            node_id=to_bytes(node_id), available=available, load=to_bytes(load)
        )
        if own := self._own.get(request.node_id):
            own.report = request
        await self._stub.send(request, v1.ReportResourcesReply)

    @method
    async def get_resources(self, node_id: Bytes) -> v1.NodeResources:
        request = v1.GetResourcesRequest(node_id=to_bytes(node_id))
        return (await self._stub.send(request, v1.GetResourcesReply)).resources

    @method
    async def list_resources(self, *, limit: int | None = None) -> builtins.list[v1.NodeResources]:
        request = v1.ListResourcesRequest()
        return await self._stub.collect(request, v1.ListResourcesReply, limit)

    @method
    async def watch_resources(
        self, *, resume_from: v1.Cursor | None = None
    ) -> Watch[v1.NodeResources]:
        request = v1.WatchResourcesRequest(resume_from=resume_from)
        return await Watch._open(self._stub, request, v1.NodeResources)
