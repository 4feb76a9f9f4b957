"""Subscriptions, and local copies of their records."""

import asyncio
import contextlib
import threading
import weakref
from collections import deque
from collections.abc import ItemsView, Iterator, Mapping, ValuesView
from typing import Any, Generic

from . import errors
from .internal.feed import Change, ChangeType, Feed, id_of
from .internal.stub import Bytes, M, Stub, to_bytes

# With more unread, later changes stay with the server, so that a watch holds up no other.
_MAX_UNREAD_BYTES = 4 << 20
_CHANGE_OVERHEAD = 256


class Watch(Generic[M]):
    """Yields a PUT for each record that exists, SYNCED, and then every change, in order and once,
    also across reconnects. Where that is impossible it yields GAP, a PUT for each record that
    exists, a DELETE for each that is gone, and SYNCED. So a copy that applies each PUT and DELETE
    ends up right.

    Use `for` or `async for`, from one thread or task. If the server will not go on, as when it
    refuses the token, that raises the error after a GAP. The client keeps trying, so one may read
    on.
    """

    def __init__(self, stub: Stub, request: Any, record: type[M]) -> None:
        self._threads = stub.connection.threads
        take = weakref.WeakMethod(self._take)

        def sink(news: Change[M] | errors.Error) -> None:
            if alive := take():
                alive(news)

        self._feed: Feed[M] = Feed(stub, request, record, sink)
        weakref.finalize(self, self._threads.post, self._feed.stop)
        self._lock = threading.Lock()
        self._unread: deque[Change[M] | errors.Error] = deque()
        self._bytes_since_empty = 0
        self._arrived = asyncio.Event()
        self._cache: Cache[M] | None = None
        self._is_closed = False

    @classmethod
    async def _open(cls, stub: Stub, request: Any, record: type[M]) -> "Watch[M]":
        watch = cls(stub, request, record)
        await watch._feed.start()
        return watch

    def poll(self, timeout: float | None = 0) -> Change[M] | None:
        """Blocks for the next change. None if none has come in time, or the watch is closed."""
        if not self._unread:
            self._threads.block_on(self._wait(timeout))
        return self._pop()

    def close(self) -> None:
        """Any thread may call it. It ends the iteration. A watch that is dropped is closed."""
        self._is_closed = True
        self._threads.post(self._feed.stop)
        self._threads.post(self._arrived.set)

    def __iter__(self) -> "Watch[M]":
        return self

    def __next__(self) -> Change[M]:
        if self._is_closed or (change := self.poll(None)) is None:
            raise StopIteration
        return change

    def __aiter__(self) -> "Watch[M]":
        return self

    async def __anext__(self) -> Change[M]:
        if not self._unread and not self._is_closed:
            await self._threads.wait_on(self._wait(None))
        if (change := self._pop()) is None:
            raise StopAsyncIteration
        return change

    def __enter__(self) -> "Watch[M]":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _pop(self) -> Change[M] | None:
        news = self._unread.popleft() if self._unread and not self._is_closed else None
        if isinstance(news, errors.Error):
            raise news
        return news

    async def _wait(self, timeout: float | None) -> None:
        if self._unread or self._is_closed:
            return
        self._feed.resume()
        self._arrived.clear()
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._arrived.wait(), timeout)

    def _take(self, news: Change[M] | errors.Error) -> None:
        with self._lock:
            if self._cache is not None:
                return self._cache._apply(news)
            if not self._unread:
                self._bytes_since_empty = 0
            self._unread.append(news)
        self._arrived.set()
        if isinstance(news, Change):
            self._bytes_since_empty += _CHANGE_OVERHEAD + news.record.ByteSize()
        if self._bytes_since_empty > _MAX_UNREAD_BYTES:
            self._feed.pause()


class Cache(Mapping[bytes, M]):
    """A local copy of a watch's records, by their ids or keys, which the network thread keeps up to
    date. During a gap it keeps the records as they were before that. The changes of one transaction
    show one after another.

    It takes over a watch that has not been read, and closing that ends it.
    """

    def __init__(self, watch: Watch[M]) -> None:
        self._watch = watch
        self._records: dict[bytes, M] = {}
        self._restated: dict[bytes, M] | None = {}
        with watch._lock:
            while watch._unread:
                self._apply(watch._unread.popleft())
            watch._cache = self
        watch._threads.post(watch._feed.resume)

    @property
    def is_synced(self) -> bool:
        """False during a gap, and once the watch or its client is closed."""
        has_ended = self._watch._is_closed or self._watch._threads.has_ended
        return self._restated is None and not has_ended

    def copy(self) -> dict[bytes, M]:
        return self._records.copy()

    def __getitem__(self, id_: Bytes) -> M:
        return self._records[to_bytes(id_)]

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.copy())

    def __len__(self) -> int:
        return len(self._records)

    def items(self) -> ItemsView[bytes, M]:
        return self.copy().items()

    def values(self) -> ValuesView[M]:
        return self.copy().values()

    def _apply(self, news: Change[M] | errors.Error) -> None:
        if isinstance(news, errors.Error):
            return
        target = self._records if self._restated is None else self._restated
        if news.type is ChangeType.PUT:
            target[id_of(news.record)] = news.record
        elif news.type is ChangeType.DELETE:
            target.pop(id_of(news.record), None)
        elif news.type is ChangeType.GAP:
            self._restated = {}
        else:
            self._records, self._restated = target, None
