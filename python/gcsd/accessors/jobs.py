"""Jobs, workers and object locations."""

from __future__ import annotations

import builtins

from .. import v1
from ..internal.stub import Accessor, Bytes, Mode, method, to_bytes
from ..watch import Watch


class Jobs(Accessor[Mode]):
    """A job is RUNNING until it is FINISHED."""

    @method
    async def next_id(self) -> bytes:
        request = v1.NextJobIdRequest()
        return (await self._stub.send(request, v1.NextJobIdReply)).job_id

    @method
    async def add(self, job: v1.Job) -> int:
        request = v1.AddJobRequest(job=job)
        return (await self._stub.send(request, v1.AddJobReply)).revision

    @method
    async def mark_finished(self, job_id: Bytes, message: str = "", *, if_revision: int = 0) -> int:
        """Its unfinished tasks are cancelled, and its keys and actors go."""
        request = v1.MarkJobFinishedRequest(
            job_id=to_bytes(job_id), message=message, if_revision=if_revision
        )
        return (await self._stub.send(request, v1.MarkJobFinishedReply)).revision

    @method
    async def get(self, job_id: Bytes) -> v1.Job:
        request = v1.GetJobRequest(job_id=to_bytes(job_id))
        return (await self._stub.send(request, v1.GetJobReply)).job

    @method
    async def list(
        self, *, state: v1.JobState | None = None, limit: int | None = None
    ) -> builtins.list[v1.Job]:
        request = v1.ListJobsRequest(state=state)
        return await self._stub.collect(request, v1.ListJobsReply, limit)

    @method
    async def watch(
        self, job_id: Bytes = b"", *, resume_from: v1.Cursor | None = None
    ) -> Watch[v1.Job]:
        """Of one, or without an id of all."""
        request = v1.WatchJobsRequest(job_id=to_bytes(job_id), resume_from=resume_from)
        return await Watch._open(self._stub, request, v1.Job)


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


class Objects(Accessor[Mode]):
    """The nodes that have each object."""

    @method
    async def add_location(
        self, object_id: Bytes, node_id: Bytes, *, size: int = 0, if_revision: int = 0
    ) -> int:
        request = v1.AddObjectLocationRequest(
            object_id=to_bytes(object_id),
            node_id=to_bytes(node_id),
            size=size,
            if_revision=if_revision,
        )
        return (await self._stub.send(request, v1.AddObjectLocationReply)).revision

    @method
    async def remove_location(
        self, object_id: Bytes, node_id: Bytes, *, if_revision: int = 0
    ) -> bool:
        request = v1.RemoveObjectLocationRequest(
            object_id=to_bytes(object_id), node_id=to_bytes(node_id), if_revision=if_revision
        )
        return (await self._stub.send(request, v1.RemoveObjectLocationReply)).removed

    @method
    async def get_locations(self, object_id: Bytes) -> v1.ObjectLocations:
        request = v1.GetObjectLocationsRequest(object_id=to_bytes(object_id))
        return (await self._stub.send(request, v1.GetObjectLocationsReply)).locations

    @method
    async def list(
        self, *, node_id: Bytes = b"", limit: int | None = None
    ) -> builtins.list[v1.ObjectLocations]:
        request = v1.ListObjectsRequest(node_id=to_bytes(node_id))
        return await self._stub.collect(request, v1.ListObjectsReply, limit)

    @method
    async def watch(
        self, object_id: Bytes = b"", *, resume_from: v1.Cursor | None = None
    ) -> Watch[v1.ObjectLocations]:
        """Of one, or without an id of all."""
        request = v1.WatchObjectsRequest(object_id=to_bytes(object_id), resume_from=resume_from)
        return await Watch._open(self._stub, request, v1.ObjectLocations)
