"""A lock, an election, a barrier and a counter. They use the same keys as those in C++."""

from __future__ import annotations

import asyncio
import contextlib
import weakref
from collections.abc import Callable

from . import errors, v1
from .accessors.keys import KeySession, close_session, find_key, open_session
from .internal.feed import Change, ChangeType, Feed
from .internal.stub import Accessor, Bytes, Mode, Stub, method, to_bytes
from .internal.threads import log

_PAUSE_AFTER_ERROR = 0.25


class _Line:
    """The keys NAME/MEMBER of a lock or a barrier, as their subscription shows them."""

    def __init__(self, stub: Stub, namespace: str, name: str) -> None:
        self.prefix = f"{name}/".encode()
        self.keys: dict[bytes, v1.KeyValue] = {}
        self.is_synced = False
        self._changed = asyncio.Event()
        request = v1.WatchKeysRequest(namespace=namespace, key=self.prefix, prefix=True)
        self.feed = Feed(stub, request, v1.KeyValue, self._take)

    def oldest(self) -> v1.KeyValue | None:
        return min(self.keys.values(), key=lambda entry: entry.create_revision, default=None)

    async def until(self, holds: Callable[[], bool]) -> None:
        while not (self.is_synced and holds()):
            self._changed.clear()
            await self._changed.wait()

    def _take(self, news: Change[v1.KeyValue] | errors.Error) -> None:
        if isinstance(news, errors.Error):
            return
        key = news.record.key
        if news.type is ChangeType.DELETE:
            self.keys.pop(key, None)
        elif news.type is not ChangeType.PUT:
            self.is_synced = news.type is ChangeType.SYNCED
        elif b"/" not in key[len(self.prefix) :]:  # Or it is of a longer name.
            self.keys[key] = news.record
        self._changed.set()


class Grant:
    """A lock that has been acquired. Its holder can lose it at any time, as by being cut off, so it
    writes through `client.with_fence(grant.fence)`, and checks `is_held` before any other effect.

    `with` and `async with` release it.
    """

    def __init__(self, stub: Stub, session: KeySession, line: _Line, fence: v1.Fence) -> None:
        self.fence = fence
        self._stub = stub
        self._session = session
        self._line = line
        weakref.finalize(self, stub.connection.threads.post, line.feed.stop)

    @property
    def is_held(self) -> bool:
        """False from before another can have the lock."""
        return self._session.term.is_held and self.fence.key in self._line.keys

    def release(self) -> None:
        self._stub.connection.threads.block_on(self._release())

    async def release_async(self) -> None:
        await self._stub.connection.threads.wait_on(self._release())

    def __enter__(self) -> Grant:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    async def __aenter__(self) -> Grant:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.release_async()

    async def _release(self) -> None:
        self._line.feed.stop()
        await close_session(self._stub, self._session)


async def _leave(stub: Stub, session: KeySession, line: _Line) -> None:
    """If this fails, the session expires."""
    line.feed.stop()
    with contextlib.suppress(errors.Error):
        await close_session(stub, session)


async def _acquire(
    stub: Stub, namespace: str, name: str, value: Bytes, ttl: float, wait: float | None = None
) -> Grant:
    """Each contender puts a key in a session of its own, and the oldest key holds the lock."""
    session = await open_session(stub, namespace, ttl)
    line = _Line(stub, namespace, name)
    key = line.prefix + session.id.hex().encode()

    def is_decided() -> bool:
        return key not in line.keys or line.oldest() is line.keys[key]

    try:
        lifetime = v1.KeyLifetime(session_id=session.id)
        put = v1.PutKeyRequest(
            namespace=namespace, key=key, value=to_bytes(value), lifetime=lifetime
        )
        created = (await stub.send(put, v1.PutKeyReply, needs_api_2=True)).revision
        await line.feed.start()
        if not (line.is_synced and is_decided()):
            await asyncio.wait_for(line.until(is_decided), wait)
        if key not in line.keys:
            raise errors.FailedPrecondition("the key of its place in the line is gone")
    except BaseException:
        stub.connection.threads.spawn(_leave(stub, session, line))
        raise
    return Grant(
        stub, session, line, v1.Fence(namespace=namespace, key=key, create_revision=created)
    )


class Election:
    """Stands for leader until it is closed, and stands again whenever it has lost its place."""

    def __init__(self, stub: Stub, namespace: str, name: str, value: Bytes, ttl: float) -> None:
        self._stub = stub
        self._grant: Grant | None = None
        self._task = stub.connection.threads.spawn(self._stand(namespace, name, value, ttl))

    @property
    def fence(self) -> v1.Fence | None:
        """None unless it leads, and from before another can. It raises the error for which this
        candidate cannot stand at all, such as a lack of rights."""
        if self._task.done() and not self._task.cancelled():
            self._task.result()
        grant = self._grant
        return grant.fence if grant and grant.is_held else None

    def close(self) -> None:
        """Resigns, without waiting for the server."""
        self._grant = None
        self._stub.connection.threads.post(self._task.cancel)

    async def _stand(self, namespace: str, name: str, value: Bytes, ttl: float) -> None:
        while True:
            try:
                await self._lead(await _acquire(self._stub, namespace, name, value, ttl))
            except (errors.InvalidArgument, errors.PermissionDenied, errors.Unimplemented):
                raise
            except errors.Error as error:
                log.warning("standing again in the election %s: %s", name, error)
                await asyncio.sleep(_PAUSE_AFTER_ERROR)

    async def _lead(self, grant: Grant) -> None:
        self._grant = grant
        try:
            await grant._line.until(lambda: grant.fence.key not in grant._line.keys)
        finally:
            self._grant = None
            self._stub.connection.threads.spawn(_leave(self._stub, grant._session, grant._line))


class Recipes(Accessor[Mode]):
    @method
    async def lock(
        self,
        namespace: str,
        name: str,
        *,
        value: Bytes = b"",
        ttl: float = 10,
        wait: float | None = None,
    ) -> Grant:
        """Waits for the lock, which is granted in the order of asking: for `wait` seconds, or for
        ever. It passes on `ttl` seconds after its holder has fallen silent."""
        try:
            return await _acquire(self._stub, namespace, name, value, ttl, wait)
        except asyncio.TimeoutError:
            raise errors.DeadlineExceeded(f"the lock was not free within {wait} s") from None

    @method
    async def election(
        self, namespace: str, name: str, *, value: Bytes = b"", ttl: float = 10
    ) -> Election:
        """Returns at once. It is a lock that is never given up, so those of one name are one
        line."""
        return Election(self._stub, namespace, name, value, ttl)

    @method
    async def leader(self, namespace: str, name: str) -> v1.KeyValue | None:
        """The key of an election's leader or a lock's holder, with its value."""
        line = _Line(self._stub, namespace, name)
        await line.feed.start()
        line.feed.stop()
        return line.oldest()

    @method
    async def barrier(
        self, namespace: str, name: str, member: str, members: int, *, job_id: Bytes = b""
    ) -> None:
        """Returns when so many members have arrived. Their keys stay, so that a slow one still
        passes: delete them by their prefix, or name a job with which they are to go."""
        if not member or "/" in member or members < 1:
            raise errors.InvalidArgument(
                "a barrier needs a number of members, and a name without a slash for this one"
            )
        line = _Line(self._stub, namespace, name)
        lifetime = v1.KeyLifetime(job_id=to_bytes(job_id))
        put = v1.PutKeyRequest(
            namespace=namespace, key=line.prefix + member.encode(), lifetime=lifetime
        )
        await self._stub.send(put, v1.PutKeyReply)
        await line.feed.start()
        try:
            await line.until(lambda: len(line.keys) >= members)
        finally:
            line.feed.stop()

    @method
    async def add_to_counter(self, namespace: str, key: Bytes, amount: int = 1) -> int:
        """Adds to the decimal number in a key, which counts as zero while it is absent, and returns
        the sum. No two callers get the same step."""
        while True:
            entry = await find_key(self._stub, namespace, key) or v1.KeyValue(value=b"0")
            try:
                total = int(entry.value) + amount
            except ValueError:
                raise errors.FailedPrecondition(f"key {key!r} holds no number") from None
            condition = v1.KeyCondition(revision=entry.revision)
            put = v1.PutKeyRequest(
                namespace=namespace,
                key=to_bytes(key),
                value=b"%d" % total,
                condition=condition,
                keep_lifetime=True,
            )
            with contextlib.suppress(errors.Aborted):
                await self._stub.send(put, v1.PutKeyReply, needs_api_2=True)
                return total
