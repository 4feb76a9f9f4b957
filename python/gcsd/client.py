"""The two clients, which differ only in how their caller waits."""

import copy
import dataclasses
from datetime import datetime
from pathlib import Path
from typing import Any, Generic, TypeVar

from . import errors, v1
from .accessors.actors import Actors, Groups
from .accessors.admin import Admin
from .accessors.jobs import Jobs
from .accessors.keys import Keys
from .accessors.messages import Channels, JobErrors
from .accessors.nodes import Nodes, OwnNode
from .accessors.objects import Objects
from .accessors.tasks import Claims, Tasks
from .accessors.workers import Workers
from .internal.connection import Connection, ConnectionState, Login, StateCallback
from .internal.stream import Tls
from .internal.stub import Asyncio, Blocking, Mode, Owner, Stub
from .recipes import Recipes

_Self = TypeVar("_Self", bound="_Accessors[Any]")


class _Accessors(Generic[Mode]):
    _is_blocking: bool

    def __init__(
        self,
        address: str = "127.0.0.1:7379",
        *,
        name: str = "",
        token: str = "",
        token_file: str | Path | None = None,
        tls: Tls | None = None,
        timeout: float = 30,
        connect_timeout: float = 10,
        on_state: StateCallback | None = None,
    ) -> None:
        """
        address: HOST:PORT, or several with commas between them. Any that is up leads to the leader.
        name: shown to operators beside this client's watches.
        token_file: read for each new connection, so a token can be replaced while the client runs.
        timeout: the deadline of each call, which includes waiting for a server to come back.
        connect_timeout: how long to look for a server at first. With zero, calls wait for one.
        on_state: runs on the callback thread when the connection changes.
        """
        if timeout <= 0:
            raise errors.InvalidArgument("the timeout is not positive")
        self._connect_timeout = connect_timeout
        self._connection = Connection(address, name, Login(token, token_file, tls), on_state)
        self._own_nodes: dict[bytes, OwnNode] = {}
        self._claims: Claims = Claims()
        self._use(Stub(self._connection, Owner(self._connection), self._is_blocking, timeout))
        if self._is_blocking and connect_timeout:
            try:
                self._connection.threads.block_on(self._connection.await_server(connect_timeout))
            except BaseException:
                self.close()
                raise

    def _use(self, stub: Stub) -> None:
        self._stub = stub
        self.kv = Keys[Mode](stub)
        self.nodes = Nodes[Mode](stub, self._own_nodes)
        self.jobs = Jobs[Mode](stub)
        self.workers = Workers[Mode](stub)
        self.actors = Actors[Mode](stub)
        self.groups = Groups[Mode](stub)
        self.tasks = Tasks[Mode](stub, self._own_nodes, self._claims)
        self.objects = Objects[Mode](stub)
        self.errors = JobErrors[Mode](stub)
        self.channels = Channels[Mode](stub)
        self.admin = Admin[Mode](stub)
        self.recipes = Recipes[Mode](stub)

    @property
    def state(self) -> ConnectionState:
        return self._connection.state

    def with_timeout(self: _Self, timeout: float) -> _Self:
        """The same client, with another deadline for each call."""
        view = copy.copy(self)
        view._use(dataclasses.replace(self._stub, timeout=timeout))
        return view

    def with_fence(self: _Self, fence: v1.Fence) -> _Self:
        """The same client, whose every write and message raises FailedPrecondition once the fence
        no longer holds."""
        if not isinstance(fence, v1.Fence):
            raise TypeError(f"{fence!r} is no fence")
        view = copy.copy(self)
        view._use(dataclasses.replace(self._stub, fence=fence))
        return view

    def at(self: _Self, instant: datetime | int) -> _Self:
        """The same client, whose reads show the cluster as it was at that time or revision of the
        server's history. Its writes and watches raise FailedPrecondition."""
        at = (
            v1.Instant(time_ms=round(instant.timestamp() * 1000))
            if isinstance(instant, datetime)
            else v1.Instant(revision=instant)
        )
        view = copy.copy(self)
        view._use(dataclasses.replace(self._stub, at=at))
        return view

    def close(self) -> None:
        """Unfinished calls raise Cancelled, and nothing is renewed any more. It also happens when
        the client and all that came from it have been dropped."""
        self._connection.threads.close()


class Client(_Accessors[Blocking]):
    """A connection to the control store, for any number of threads. It finds the server again by
    itself, repeats unanswered calls so that each write applies once, and carries watches over.

    It raises Unavailable if no server answers at first, and Unauthenticated if they refuse the
    token.
    """

    _is_blocking = True

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Accessors[Asyncio]):
    """As Client, but each method of an accessor is awaited. `async with` waits for a server."""

    _is_blocking = False

    async def __aenter__(self) -> "AsyncClient":
        try:
            if self._connect_timeout:
                await self._connection.threads.wait_on(
                    self._connection.await_server(self._connect_timeout)
                )
        except BaseException:
            self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
