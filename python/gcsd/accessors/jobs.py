"""Jobs."""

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
