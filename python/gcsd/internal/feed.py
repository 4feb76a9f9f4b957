"""Keeps a subscription going across streams, and makes good the deletions that a gap would hide."""

import asyncio
import enum
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic

from google.protobuf.message import Message

from .. import errors, v1
from .calls import Call, StreamLost
from .stub import M, Stub, call_for
from .threads import log

_REOPEN_DELAY = 0.25


class ChangeType(enum.Enum):
    # The record exists with this content, or this message was published.
    PUT = 1
    # The record was deleted, or no longer matches the filter.
    DELETE = 2
    # Changes were missed. What follows restates every record, and deletes those that are gone.
    GAP = 3
    # The first snapshot is complete, or a gap is made good.
    SYNCED = 4


@dataclass(frozen=True)
class Change(Generic[M]):
    type: ChangeType
    # For a DELETE, the record as it last matched; after a gap, only its id. Otherwise empty.
    record: M
    # Where it is known.
    revision: int = 0
    # Where another watch would continue after this change. None within a snapshot.
    cursor: v1.Cursor | None = None
    # For a GAP in messages: how many were missed. Zero if the server no longer knows.
    missed: int = 0


def id_of(record: Message) -> bytes:
    id_: bytes = getattr(record, record.DESCRIPTOR.fields_by_number[1].name)
    return id_


class Feed(Generic[M]):
    """`sink` gets each change, and an error when the server will not go on. All is for the network
    thread."""

    def __init__(
        self,
        stub: Stub,
        request: Any,
        record: type[M],
        sink: Callable[[Change[M] | errors.Error], None],
    ) -> None:
        if stub.at is not None:
            raise errors.FailedPrecondition("the past cannot be watched")
        self._stub = stub
        self._request = request
        self._record = record
        self._sink = sink
        # Messages have no identity, and are never deleted.
        self._has_records = record not in (v1.ChannelMessage, v1.JobError)
        self._cursor: v1.Cursor | None = (
            request.resume_from if request.HasField("resume_from") else None
        )
        self._call: Call | None = None
        self._task: asyncio.Task[None] | None = None
        self._established: asyncio.Future[None] = asyncio.Future()
        self._is_wanted = asyncio.Event()
        self._is_wanted.set()
        self._is_live = False  # SYNCED has come on this stream, and no gap since.
        self._is_interrupted = False
        self._owes_sync = True
        # The ids that the application has. During a gap, those not yet restated are in the second.
        self._known: set[bytes] = set()
        self._doubtful: set[bytes] = set()

    async def start(self) -> None:
        """Returns when the sink has had the snapshot."""
        connection = self._stub.connection
        self._task = connection.threads.spawn(self._run())
        try:
            await asyncio.wait([self._established], timeout=self._stub.timeout)
            if not self._established.done():
                raise connection.timed_out(self._stub.timeout)
            self._established.result()
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        if self._task:
            self._task.cancel()
        if self._call:
            self._stub.connection.calls.forget(self._call)

    def pause(self) -> None:
        """Leaves later changes with the server. It does nothing within a snapshot."""
        if self._is_live and self._call:
            self._is_wanted.clear()
            self._stub.connection.calls.fail(self._call, StreamLost())

    def resume(self) -> None:
        self._is_wanted.set()

    async def _run(self) -> None:
        while await self._is_wanted.wait():
            request = type(self._request)()
            request.CopyFrom(self._request)
            request.ClearField("resume_from")
            if self._cursor is not None:
                request.resume_from.CopyFrom(self._cursor)
            self._call = call_for(request)
            self._call.watcher = self
            self._is_live = False
            try:
                await self._stub.connection.run(self._call, None)
            except StreamLost:
                # A snapshot broke off, or messages have passed since a start that we never learned.
                if self._cursor is None and (self._known or not self._has_records):
                    self._begin_gap()
            except errors.Error as error:
                if not self._established.done():
                    return self._established.set_exception(error)
                self._interrupt(error)
                await asyncio.sleep(_REOPEN_DELAY)

    def _interrupt(self, why: errors.Error) -> None:
        if not self._is_interrupted:
            self._is_interrupted = True
            log.warning("a watch of %s is interrupted: %s", self._record.__name__, why)
            self._cursor = None
            self._begin_gap()
            self._sink(why)

    def _begin_gap(self, missed: int = 0) -> None:
        self._is_live, self._owes_sync = False, True
        self._doubtful |= self._known
        self._known = set()
        self._sink(Change(ChangeType.GAP, self._record(), 0, self._cursor, missed))

    def on_caught_up(self, history_id: int, revision: int) -> None:
        cursor = self._cursor
        if (
            self._is_live
            and cursor
            and cursor.history_id == history_id
            and cursor.revision <= revision
        ):
            self._cursor = v1.Cursor(history_id=history_id, revision=revision + 1)

    def on_change(self, encoded: bytes) -> None:
        change = v1.AnyChange.FromString(encoded)
        info = change.info
        self._is_interrupted = False
        self._cursor = info.cursor if info.HasField("cursor") else None
        if info.type == v1.CHANGE_TYPE_GAP:
            self._begin_gap(info.missed)
        elif info.type == v1.CHANGE_TYPE_SYNCED:
            self._on_synced()
        elif info.type in (v1.CHANGE_TYPE_PUT, v1.CHANGE_TYPE_DELETE):
            record = self._record.FromString(change.record)
            if self._has_records and info.type == v1.CHANGE_TYPE_PUT:
                self._known.add(id_of(record))
                self._doubtful.discard(id_of(record))
            elif self._has_records:
                self._known.discard(id_of(record))
            self._sink(Change(ChangeType(info.type), record, info.revision, self._cursor))

    def _on_synced(self) -> None:
        id_field = self._record.DESCRIPTOR.fields_by_number[1].name
        for gone in sorted(self._doubtful):
            self._sink(Change(ChangeType.DELETE, self._record(**{id_field: gone})))
        self._doubtful.clear()
        if self._owes_sync:
            self._sink(Change(ChangeType.SYNCED, self._record(), 0, self._cursor))
        self._is_live, self._owes_sync = True, False
        if not self._established.done():
            self._established.set_result(None)
