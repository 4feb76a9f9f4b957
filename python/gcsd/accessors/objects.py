"""Object locations."""

from __future__ import annotations

import builtins

from .. import v1
from ..internal.stub import Accessor, Bytes, Mode, method, to_bytes
from ..watch import Watch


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
