"""Actors, their checkpoints, and placement groups."""

from __future__ import annotations

import builtins
from collections.abc import Callable

from .. import errors, v1
from ..internal.feed import ChangeType
from ..internal.stub import Accessor, Bytes, M, Mode, method, to_bytes
from ..watch import Watch


async def _first(
    watch: Watch[M],
    is_there: Callable[[M], bool],
    has_ended: Callable[[M], bool],
    ending: Callable[[M], str],
) -> M:
    with watch:
        while True:
            await watch._wait(None)
            change = watch._pop()
            if change is None or change.type not in (ChangeType.PUT, ChangeType.DELETE):
                continue
            if change.type is ChangeType.DELETE or has_ended(change.record):
                raise errors.FailedPrecondition(ending(change.record))
            if is_there(change.record):
                return change.record


class Actors(Accessor[Mode]):
    """DEPENDENCIES_UNREADY -> PENDING_CREATION -> ALIVE <-> RESTARTING;  any -> DEAD"""

    @method
    async def register(self, actor: v1.Actor) -> int:
        """Adds an actor that the caller places and reports on."""
        request = v1.RegisterActorRequest(actor=actor)
        return (await self._stub.send(request, v1.RegisterActorReply)).revision

    @method
    async def create(self, actor: v1.Actor) -> int:
        """Adds an actor that the server places on a served node, starts, restarts and stops."""
        request = v1.CreateActorRequest(actor=actor)
        return (await self._stub.send(request, v1.CreateActorReply)).revision

    @method
    async def wait_until_alive(self, actor_id: Bytes) -> v1.Actor:
        """It may take any time. FailedPrecondition if the actor is dead."""
        request = v1.WatchActorsRequest(actor_id=to_bytes(actor_id))
        if not request.actor_id:
            raise errors.InvalidArgument("the actor's id is empty")
        return await _first(
            await Watch._open(self._stub, request, v1.Actor),
            lambda actor: actor.state == v1.ACTOR_STATE_ALIVE,
            lambda actor: actor.state == v1.ACTOR_STATE_DEAD,
            lambda actor: f"the actor is dead: {actor.death_cause.message}",
        )

    @method
    async def update(
        self,
        actor_id: Bytes,
        *,
        state: v1.ActorState | None = None,
        address: v1.Address | None = None,
        death_cause: v1.ActorDeathCause | None = None,
        payload: bytes | None = None,
        if_revision: int = 0,
    ) -> int:
        """For an actor of `register`. What is left out stays as it is."""
        request = v1.UpdateActorRequest(
            actor_id=to_bytes(actor_id),
            state=state,
            address=address,
            death_cause=death_cause,
            payload=payload,
            if_revision=if_revision,
        )
        return (await self._stub.send(request, v1.UpdateActorReply)).revision

    @method
    async def kill(
        self,
        actor_id: Bytes,
        message: str = "",
        *,
        allow_restart: bool = False,
        if_revision: int = 0,
    ) -> int:
        request = v1.KillActorRequest(
            actor_id=to_bytes(actor_id),
            message=message,
            allow_restart=allow_restart,
            if_revision=if_revision,
        )
        return (await self._stub.send(request, v1.KillActorReply)).revision

    @method
    async def get(self, actor_id: Bytes) -> v1.Actor:
        request = v1.GetActorRequest(actor_id=to_bytes(actor_id))
        return (await self._stub.send(request, v1.GetActorReply)).actor

    @method
    async def get_by_name(self, namespace: str, name: str) -> v1.Actor:
        request = v1.GetActorByNameRequest(namespace=namespace, name=name)
        return (await self._stub.send(request, v1.GetActorByNameReply)).actor

    @method
    async def explain(self, actor_id: Bytes) -> builtins.list[v1.WaitReason]:
        """Why it has no node."""
        request = v1.ExplainActorRequest(actor_id=to_bytes(actor_id))
        return [*(await self._stub.send(request, v1.ExplainActorReply)).reasons]

    @method
    async def list(
        self,
        *,
        job_id: Bytes = b"",
        node_id: Bytes = b"",
        state: v1.ActorState | None = None,
        limit: int | None = None,
    ) -> builtins.list[v1.Actor]:
        request = v1.ListActorsRequest(
            filter=v1.ActorFilter(job_id=to_bytes(job_id), node_id=to_bytes(node_id), state=state)
        )
        return await self._stub.collect(request, v1.ListActorsReply, limit)

    @method
    async def watch(
        self,
        actor_id: Bytes = b"",
        *,
        job_id: Bytes = b"",
        node_id: Bytes = b"",
        state: v1.ActorState | None = None,
        resume_from: v1.Cursor | None = None,
    ) -> Watch[v1.Actor]:
        """Of one, or without an id of all."""
        request = v1.WatchActorsRequest(
            actor_id=to_bytes(actor_id),
            filter=v1.ActorFilter(job_id=to_bytes(job_id), node_id=to_bytes(node_id), state=state),
            resume_from=resume_from,
        )
        return await Watch._open(self._stub, request, v1.Actor)

    @method
    async def add_checkpoint(
        self,
        actor_id: Bytes,
        data: Bytes,
        *,
        if_num_restarts: int | None = None,
        if_revision: int = 0,
    ) -> int:
        """Returns the checkpoint's id."""
        request = v1.AddActorCheckpointRequest(
            actor_id=to_bytes(actor_id),
            data=to_bytes(data),
            if_num_restarts=if_num_restarts,
            if_revision=if_revision,
        )
        return (await self._stub.send(request, v1.AddActorCheckpointReply)).checkpoint_id

    @method
    async def get_checkpoint(self, actor_id: Bytes, checkpoint_id: int = 0) -> v1.ActorCheckpoint:
        """Without an id, the latest."""
        request = v1.GetActorCheckpointRequest(
            actor_id=to_bytes(actor_id), checkpoint_id=checkpoint_id
        )
        return (await self._stub.send(request, v1.GetActorCheckpointReply)).checkpoint

    @method
    async def list_checkpoints(self, actor_id: Bytes) -> builtins.list[v1.ActorCheckpoint]:
        """Oldest first, without their data."""
        request = v1.ListActorCheckpointsRequest(actor_id=to_bytes(actor_id))
        return await self._stub.collect(request, v1.ListActorCheckpointsReply)


class Groups(Accessor[Mode]):
    """PENDING -> PREPARED -> CREATED <-> RESCHEDULING;  any -> REMOVED"""

    @method
    async def create(self, group: v1.PlacementGroup) -> int:
        request = v1.CreatePlacementGroupRequest(group=group)
        return (await self._stub.send(request, v1.CreatePlacementGroupReply)).revision

    @method
    async def wait_until_ready(self, group_id: Bytes) -> v1.PlacementGroup:
        """It may take any time. FailedPrecondition if the group is removed."""
        request = v1.WatchPlacementGroupsRequest(group_id=to_bytes(group_id))
        if not request.group_id:
            raise errors.InvalidArgument("the group's id is empty")
        return await _first(
            await Watch._open(self._stub, request, v1.PlacementGroup),
            lambda group: group.state == v1.PLACEMENT_GROUP_STATE_CREATED,
            lambda group: group.state == v1.PLACEMENT_GROUP_STATE_REMOVED,
            lambda _: "the group is removed",
        )

    @method
    async def remove(self, group_id: Bytes, *, if_revision: int = 0) -> int:
        request = v1.RemovePlacementGroupRequest(
            group_id=to_bytes(group_id), if_revision=if_revision
        )
        return (await self._stub.send(request, v1.RemovePlacementGroupReply)).revision

    @method
    async def get(self, group_id: Bytes) -> v1.PlacementGroup:
        request = v1.GetPlacementGroupRequest(group_id=to_bytes(group_id))
        return (await self._stub.send(request, v1.GetPlacementGroupReply)).group

    @method
    async def get_by_name(self, namespace: str, name: str) -> v1.PlacementGroup:
        request = v1.GetPlacementGroupByNameRequest(namespace=namespace, name=name)
        return (await self._stub.send(request, v1.GetPlacementGroupByNameReply)).group

    @method
    async def explain(self, group_id: Bytes) -> builtins.list[v1.WaitReason]:
        """Why its bundles have no nodes."""
        request = v1.ExplainPlacementGroupRequest(group_id=to_bytes(group_id))
        return [*(await self._stub.send(request, v1.ExplainPlacementGroupReply)).reasons]

    @method
    async def list(
        self,
        *,
        job_id: Bytes = b"",
        node_id: Bytes = b"",
        state: v1.PlacementGroupState | None = None,
        limit: int | None = None,
    ) -> builtins.list[v1.PlacementGroup]:
        request = v1.ListPlacementGroupsRequest(
            filter=v1.PlacementGroupFilter(
                job_id=to_bytes(job_id), node_id=to_bytes(node_id), state=state
            )
        )
        return await self._stub.collect(request, v1.ListPlacementGroupsReply, limit)

    @method
    async def watch(
        self,
        group_id: Bytes = b"",
        *,
        job_id: Bytes = b"",
        node_id: Bytes = b"",
        state: v1.PlacementGroupState | None = None,
        resume_from: v1.Cursor | None = None,
    ) -> Watch[v1.PlacementGroup]:
        """Of one, or without an id of all."""
        request = v1.WatchPlacementGroupsRequest(
            group_id=to_bytes(group_id),
            filter=v1.PlacementGroupFilter(
                job_id=to_bytes(job_id), node_id=to_bytes(node_id), state=state
            ),
            resume_from=resume_from,
        )
        return await Watch._open(self._stub, request, v1.PlacementGroup)
