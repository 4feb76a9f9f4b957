"""Messages, which the server keeps in bounded buffers."""

from __future__ import annotations

from .. import v1
from ..internal.stub import Accessor, Bytes, Mode, method, to_bytes
from ..watch import Watch


class Channels(Accessor[Mode]):
    """A watcher that falls behind is told how many it missed."""

    @method
    async def publish(self, channel: str, payload: Bytes) -> None:
        request = v1.PublishRequest(channel=channel, payload=to_bytes(payload))
        await self._stub.send(request, v1.PublishReply)

    @method
    async def watch(
        self, channel: str, *, resume_from: v1.Cursor | None = None
    ) -> Watch[v1.ChannelMessage]:
        request = v1.WatchChannelRequest(channel=channel, resume_from=resume_from)
        return await Watch._open(self._stub, request, v1.ChannelMessage)


class JobErrors(Accessor[Mode]):
    """An error without a job goes to the watchers of every job."""

    @method
    async def report(self, error: v1.JobError) -> None:
        request = v1.ReportJobErrorRequest(error=error)
        await self._stub.send(request, v1.ReportJobErrorReply)

    @method
    async def watch(
        self, job_id: Bytes = b"", *, resume_from: v1.Cursor | None = None
    ) -> Watch[v1.JobError]:
        """Of one job, or without an id of all."""
        request = v1.WatchJobErrorsRequest(job_id=to_bytes(job_id), resume_from=resume_from)
        return await Watch._open(self._stub, request, v1.JobError)
