"""Workers."""

from __future__ import annotations

import builtins

from .. import v1
from ..internal.stub import Accessor, Bytes, Mode, method, to_bytes
from ..watch import Watch


class Workers(Accessor[Mode]):
    """A worker is ALIVE until it is DEAD."""

    @method
    async def add(self, worker: v1.Worker) -> int:
        request = v1.AddWorkerRequest(worker=worker)
        return (await self._stub.send(request, v1.AddWorkerReply)).revision

    @method
    async def report_failure(
        self,
        worker_id: Bytes,
        detail: str = "",
        *,
        exit_type: v1.WorkerExitType | None = None,
        if_revision: int = 0,
    ) -> int:
        request = v1.ReportWorkerFailureRequest(
            worker_id=to_bytes(worker_id),
            exit_detail=detail,
            exit_type=exit_type,
            if_revision=if_revision,
        )
        return (await self._stub.send(request, v1.ReportWorkerFailureReply)).revision

    @method
    async def get(self, worker_id: Bytes) -> v1.Worker:
        request = v1.GetWorkerRequest(worker_id=to_bytes(worker_id))
        return (await self._stub.send(request, v1.GetWorkerReply)).worker

    @method
    async def list(
        self,
        *,
        job_id: Bytes = b"",
        node_id: Bytes = b"",
        state: v1.WorkerState | None = None,
        limit: int | None = None,
    ) -> builtins.list[v1.Worker]:
        request = v1.ListWorkersRequest(
            filter=v1.WorkerFilter(job_id=to_bytes(job_id), node_id=to_bytes(node_id), state=state)
        )
        return await self._stub.collect(request, v1.ListWorkersReply, limit)

    @method
    async def watch(
        self,
        worker_id: Bytes = b"",
        *,
        job_id: Bytes = b"",
        node_id: Bytes = b"",
        state: v1.WorkerState | None = None,
        resume_from: v1.Cursor | None = None,
    ) -> Watch[v1.Worker]:
        """Of one, or without an id of all."""
        request = v1.WatchWorkersRequest(
            worker_id=to_bytes(worker_id),
            filter=v1.WorkerFilter(job_id=to_bytes(job_id), node_id=to_bytes(node_id), state=state),
            resume_from=resume_from,
        )
        return await Watch._open(self._stub, request, v1.Worker)
