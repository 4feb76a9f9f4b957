"""A client's two threads."""

import asyncio
import concurrent.futures
import contextlib
import logging
import os
import queue
import threading
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from .. import errors

T = TypeVar("T")
log = logging.getLogger("gcsd")


class Threads:
    """The network thread runs all of the client as coroutines, so a busy application delays no
    renewal. The callback thread runs the application's callbacks, one at a time."""

    def __init__(self) -> None:
        self._pid = os.getpid()
        self._loop = asyncio.new_event_loop()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._lock = threading.Lock()
        self._is_closed = False
        self._callbacks: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._network = threading.Thread(target=self._run_loop, name="gcsd-network", daemon=True)
        self._network.start()
        threading.Thread(target=self._run_callbacks, name="gcsd-callbacks", daemon=True).start()

    @property
    def is_forked(self) -> bool:
        return os.getpid() != self._pid

    @property
    def has_ended(self) -> bool:
        return self._is_closed or self.is_forked

    def block_on(self, work: Coroutine[Any, Any, T]) -> T:
        future = self._submit(work)
        try:
            return future.result()
        finally:
            future.cancel()  # After a KeyboardInterrupt.

    async def wait_on(self, work: Coroutine[Any, Any, T]) -> T:
        return await asyncio.wrap_future(self._submit(work))

    def post(self, function: Callable[..., object], *arguments: object) -> None:
        """Runs it on the network thread, unless the client is closed."""
        if not self.is_forked:
            with contextlib.suppress(RuntimeError):
                self._loop.call_soon_threadsafe(function, *arguments)

    def spawn(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        """For the network thread. The loop alone would not keep the task alive."""
        task = self._loop.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def call_back(self, callback: Callable[[], object]) -> None:
        self._callbacks.put(callback)

    def stop(self) -> None:
        """It does not wait, so any thread may call it."""
        if self.is_forked:
            return
        with self._lock:
            if self._is_closed:
                return
            self._is_closed = True
        self.post(self._loop.stop)
        self._callbacks.put(None)

    def close(self) -> None:
        self.stop()
        if not self.is_forked:
            self._network.join()

    def _submit(self, work: Coroutine[Any, Any, T]) -> concurrent.futures.Future[T]:
        if self.is_forked:
            work.close()
            raise errors.FailedPrecondition(
                "this process was forked from the one that made the client"
            )
        with self._lock:
            if not self._is_closed:
                return asyncio.run_coroutine_threadsafe(self._until_closed(work), self._loop)
        work.close()
        raise errors.Cancelled("the client is closed")

    async def _until_closed(self, work: Coroutine[Any, Any, T]) -> T:
        try:
            return await work
        except asyncio.CancelledError:
            if self._is_closed:
                raise errors.Cancelled("the client was closed") from None
            raise

    def _run_loop(self) -> None:
        self._loop.run_forever()
        # A task that has not begun would be cancelled without running its clean-up.
        self._loop.run_until_complete(asyncio.sleep(0))
        while tasks := asyncio.all_tasks(self._loop):
            for task in tasks:
                task.cancel()
            self._loop.run_until_complete(asyncio.wait(tasks, timeout=0.1))
        self._loop.close()

    def _run_callbacks(self) -> None:
        while (callback := self._callbacks.get()) and not self._is_closed:
            try:
                callback()
            except Exception:
                log.exception("a callback has failed")
