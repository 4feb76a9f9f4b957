"""Tasks, their queues, leases and events."""

from __future__ import annotations

import builtins
import math
import time
import weakref
from collections.abc import Iterable
from dataclasses import dataclass

from .. import v1
from ..internal.stub import Accessor, Bytes, Mode, Stub, method, to_bytes, to_ms
from ..term import Term
from ..watch import Watch
from .nodes import OwnNode

# A longer wait takes several calls, since the server keeps the results of a client's later writes
# for as long as one is open.
_LONGEST_WAIT = 10

# The terms of a client's claims, by task id and lease token.
Claims = weakref.WeakValueDictionary[tuple[bytes, int], Term]


@dataclass(frozen=True)
class ClaimedTask:
    """Its lease is renewed for as long as this object exists, and expires without it."""

    task: v1.Task
    lease_token: int
    term: Term


def _optional(value: Bytes | None) -> bytes | None:
    return None if value is None else to_bytes(value)


class Tasks(Accessor[Mode]):
    """PENDING <-> RUNNING -> FINISHED;  PENDING or RUNNING -> FAILED or CANCELLED"""

    def __init__(self, stub: Stub, own_nodes: dict[bytes, OwnNode], claims: Claims) -> None:
        super().__init__(stub)
        self._own_nodes = own_nodes
        self._claims = claims

    def _give_back(self, task_id: Bytes, token: int) -> None:
        if term := self._claims.get((to_bytes(task_id), token)):
            term._end()

    @method
    async def add(self, task: v1.Task) -> int:
        """Returns its revision, as most writes do."""
        is_queued = bool(
            task.namespace or task.queue or task.priority or task.HasField("max_expired_leases")
        )
        return (
            await self._stub.send(
                v1.AddTaskRequest(task=task), v1.AddTaskReply, needs_api_2=is_queued
            )
        ).revision

    @method
    async def claim(
        self,
        node_id: Bytes,
        *,
        namespace: str = "",
        queue: str = "",
        job_id: Bytes = b"",
        limit: int = 1,
        wait: float = math.inf,
        term: float = 10,
    ) -> builtins.list[ClaimedTask]:
        """Leases the first pending tasks of a queue, by priority and then age. Returns none if
        `wait` has passed. A task goes to another `term` seconds after this client has fallen
        silent."""
        request = v1.ClaimTasksRequest(
            node_id=to_bytes(node_id),
            namespace=namespace,
            queue=queue,
            job_id=to_bytes(job_id),
            limit=limit,
            term_ms=to_ms(term),
        )
        while True:
            step = max(min(wait, _LONGEST_WAIT), 0)
            wait -= step
            request.wait_ms = to_ms(step)
            start = time.monotonic()
            reply = await self._stub.send(request, v1.ClaimTasksReply, wait=step)
            if reply.tasks or wait <= 0:
                start += reply.waited_ms / 1000
                return [
                    self._keep(task, lease, start)
                    for task, lease in zip(reply.tasks, reply.leases, strict=True)
                ]

    def _keep(self, task: v1.Task, lease: v1.TaskLease, start: float) -> ClaimedTask:
        renewal = v1.RenewTaskLeaseRequest(task_id=task.id, token=lease.token)
        node = self._own_nodes.get(lease.node_id)
        subject, length = f"task {task.id!r}", lease.term_ms / 1000
        term = Term(self._stub, subject, renewal, length, start, within=node.term if node else None)
        self._claims[task.id, lease.token] = term
        return ClaimedTask(task, lease.token, term)

    @method
    async def finish(
        self, claimed: ClaimedTask, result: Bytes = b"", *, error: str | None = None
    ) -> int:
        """With `error`, the task has failed. FailedPrecondition if the lease was lost."""
        state = v1.TASK_STATE_FINISHED if error is None else v1.TASK_STATE_FAILED
        request = v1.UpdateTaskRequest(
            task_id=claimed.task.id,
            lease_token=claimed.lease_token,
            state=state,
            result=to_bytes(result),
            error=error,
        )
        reply = await self._stub.send(request, v1.UpdateTaskReply)
        claimed.term._end()
        return reply.revision

    @method
    async def get(self, task_id: Bytes) -> v1.Task:
        request = v1.GetTaskRequest(task_id=to_bytes(task_id))
        return (await self._stub.send(request, v1.GetTaskReply)).task

    @method
    async def update(
        self,
        task_id: Bytes,
        *,
        state: v1.TaskState | None = None,
        lease_token: int = 0,
        node_id: Bytes = b"",
        result: Bytes | None = None,
        error: str | None = None,
        payload: Bytes | None = None,
        if_revision: int = 0,
    ) -> int:
        """What is left out stays as it is."""
        if state == v1.TASK_STATE_PENDING:
            self._give_back(task_id, lease_token)
        request = v1.UpdateTaskRequest(
            task_id=to_bytes(task_id),
            node_id=to_bytes(node_id),
            state=state,
            lease_token=lease_token,
            result=_optional(result),
            error=error,
            payload=_optional(payload),
            if_revision=if_revision,
        )
        return (await self._stub.send(request, v1.UpdateTaskReply)).revision

    @method
    async def delete(self, task_ids: Iterable[Bytes], *, if_revisions: Iterable[int] = ()) -> int:
        """Deletes up to 256 at one instant, and returns how many existed."""
        request = v1.DeleteTasksRequest(task_ids=map(to_bytes, task_ids), if_revisions=if_revisions)
        return (await self._stub.send(request, v1.DeleteTasksReply)).deleted

    @method
    async def list(
        self,
        *,
        job_id: Bytes = b"",
        node_id: Bytes = b"",
        state: v1.TaskState | None = None,
        limit: int | None = None,
    ) -> builtins.list[v1.Task]:
        request = v1.ListTasksRequest(
            filter=v1.TaskFilter(job_id=to_bytes(job_id), node_id=to_bytes(node_id), state=state)
        )
        return await self._stub.collect(request, v1.ListTasksReply, limit)

    @method
    async def watch(
        self,
        task_id: Bytes = b"",
        *,
        job_id: Bytes = b"",
        node_id: Bytes = b"",
        state: v1.TaskState | None = None,
        resume_from: v1.Cursor | None = None,
    ) -> Watch[v1.Task]:
        """Of one, or without an id of all."""
        request = v1.WatchTasksRequest(
            task_id=to_bytes(task_id),
            filter=v1.TaskFilter(job_id=to_bytes(job_id), node_id=to_bytes(node_id), state=state),
            resume_from=resume_from,
        )
        return await Watch._open(self._stub, request, v1.Task)

    @method
    async def add_lease(
        self, task_id: Bytes, node_id: Bytes, term: float, *, if_revision: int = 0
    ) -> v1.TaskLease:
        """Leases one task by its id. The caller renews the lease."""
        request = v1.AddTaskLeaseRequest(
            task_id=to_bytes(task_id),
            node_id=to_bytes(node_id),
            term_ms=to_ms(term),
            if_revision=if_revision,
        )
        return (await self._stub.send(request, v1.AddTaskLeaseReply)).lease

    @method
    async def renew_lease(self, task_id: Bytes, token: int) -> None:
        request = v1.RenewTaskLeaseRequest(task_id=to_bytes(task_id), token=token)
        await self._stub.send(request, v1.RenewTaskLeaseReply)

    @method
    async def release_lease(self, task_id: Bytes, token: int) -> None:
        """Makes the task pending again."""
        self._give_back(task_id, token)
        request = v1.ReleaseTaskLeaseRequest(task_id=to_bytes(task_id), token=token)
        await self._stub.send(request, v1.ReleaseTaskLeaseReply)

    @method
    async def get_lease(self, task_id: Bytes) -> v1.TaskLease:
        request = v1.GetTaskLeaseRequest(task_id=to_bytes(task_id))
        return (await self._stub.send(request, v1.GetTaskLeaseReply)).lease

    @method
    async def watch_leases(
        self, task_id: Bytes = b"", *, resume_from: v1.Cursor | None = None
    ) -> Watch[v1.TaskLease]:
        """Of one, or without an id of all."""
        request = v1.WatchTaskLeasesRequest(task_id=to_bytes(task_id), resume_from=resume_from)
        return await Watch._open(self._stub, request, v1.TaskLease)

    @method
    async def attempt_reconstruction(
        self, task_id: Bytes, attempt: int, *, if_revision: int = 0
    ) -> int:
        """Starts the next attempt. One caller wins, and the others get AlreadyExists."""
        request = v1.AttemptTaskReconstructionRequest(
            task_id=to_bytes(task_id), attempt=attempt, if_revision=if_revision
        )
        return (await self._stub.send(request, v1.AttemptTaskReconstructionReply)).revision

    @method
    async def add_events(self, attempts: Iterable[v1.TaskEvents]) -> None:
        request = v1.AddTaskEventsRequest(attempts=attempts)
        await self._stub.send(request, v1.AddTaskEventsReply)

    @method
    async def list_events(
        self, where: v1.TaskEventsFilter | None = None, *, limit: int | None = None
    ) -> builtins.list[v1.TaskEvents]:
        request = v1.ListTaskEventsRequest(filter=where)
        return await self._stub.collect(request, v1.ListTaskEventsReply, limit)

    @method
    async def explain(self, task_id: Bytes, attempt: int = 0) -> builtins.list[v1.WaitReason]:
        """Why an attempt of a Ray task has no node."""
        request = v1.ExplainTaskRequest(task_id=to_bytes(task_id), attempt=attempt)
        return [*(await self._stub.send(request, v1.ExplainTaskReply)).reasons]
