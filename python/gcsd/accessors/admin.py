"""The server itself."""

from .. import v1
from ..internal.stub import Accessor, Mode, method


class Admin(Accessor[Mode]):
    """What operators do with gcsctl."""

    @method
    async def status(self) -> v1.ServerStatus:
        request = v1.GetStatusRequest()
        return (await self._stub.send(request, v1.GetStatusReply)).status

    @method
    async def create_checkpoint(self) -> v1.Checkpoint:
        """A large store may need a longer timeout."""
        request = v1.CreateCheckpointRequest()
        return (await self._stub.send(request, v1.CreateCheckpointReply)).checkpoint

    @method
    async def hand_over(self, leader: v1.ServerStatus) -> None:
        """Has the server that gave this status resign for a standby, if it still leads."""
        request = v1.HandOverRequest(start_time_ms=leader.start_time_ms)
        await self._stub.send(request, v1.HandOverReply)

    @method
    async def find_ids(self, table: str, prefix: str) -> list[bytes]:
        """Up to ten ids that start so."""
        request = v1.FindIdsRequest(table=table, prefix=prefix)
        return [*(await self._stub.send(request, v1.FindIdsReply)).ids]

    @method
    async def history(self) -> v1.GetHistoryReply:
        """How far the history reaches, and its gaps. On a client from `at`, also the time and the
        revision of that instant, and the gap that it lies in."""
        request = v1.GetHistoryRequest(at=self._stub.at)
        return await self._stub.send(request, v1.GetHistoryReply)

    @method
    async def timeline(
        self,
        where: v1.HistoryFilter | None = None,
        *,
        newest_first: bool = False,
        limit: int | None = None,
    ) -> list[v1.HistoryEvent]:
        """What has happened, from the history."""
        request = v1.ListHistoryEventsRequest(filter=where, reverse=newest_first)
        return await self._stub.collect(request, v1.ListHistoryEventsReply, limit)
