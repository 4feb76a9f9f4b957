"""Typed calls, from which the accessors are made. A request's type says which method it is for."""

import functools
import weakref
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

from google.protobuf.message import Message

from .. import errors, v1
from .calls import Call
from .connection import Connection

P = ParamSpec("P")
T = TypeVar("T")
M = TypeVar("M", bound=Message)

# An id, a key or a value. Text stands for its UTF-8.
Bytes = bytes | str

_MAX_REQUEST_BYTES = 513 << 20


def to_bytes(value: Bytes) -> bytes:
    return value.encode() if isinstance(value, str) else value


def to_ms(seconds: float) -> int:
    """A fraction of a millisecond must be refused as too short, not taken for "no limit"."""
    return round(seconds * 1000) or (1 if seconds else 0)


@functools.cache
def _method_taking(request: Any) -> tuple[str, bool]:
    """Its name, and whether it must run once."""
    services = request.file.services_by_name.values()
    method = next(
        one for service in services for one in service.methods if one.input_type is request
    )
    kind = method.GetOptions().Extensions[v1.kind]
    return method.full_name, kind in (v1.METHOD_KIND_WRITE, v1.METHOD_KIND_SOFT_APPEND)


def call_for(request: Message, *, is_own: bool = False) -> Call:
    method, runs_once = _method_taking(request.DESCRIPTOR)
    if (size := request.ByteSize()) > _MAX_REQUEST_BYTES:
        raise errors.InvalidArgument(
            f"the request has {size} bytes; the limit is {_MAX_REQUEST_BYTES}"
        )
    return Call(method, request.SerializeToString(), runs_once, is_own=is_own)


class Owner:
    """The connection is closed when this is gone, so whatever the application uses refers to it."""

    def __init__(self, connection: Connection) -> None:
        weakref.finalize(self, connection.threads.stop)


@dataclass(frozen=True)
class Stub:
    connection: Connection
    owner: Owner
    is_blocking: bool
    timeout: float
    fence: v1.Fence | None = None
    at: v1.Instant | None = None

    async def send(
        self, request: Message, reply: type[M], *, needs_api_2: bool = False, wait: float = 0
    ) -> M:
        """`needs_api_2` says that an older server would ignore a part of the request."""
        call = call_for(request)
        call.fence = self.fence if call.runs_once else None
        call.needs_api_2 = needs_api_2 or call.fence is not None
        call.at = self.at
        return reply.FromString(await self.connection.run(call, self.timeout + wait))

    async def collect(
        self,
        request: Any,
        reply: type[Message],
        limit: int | None = None,
        *,
        needs_api_2: bool = False,
    ) -> list[Any]:
        """The records of every page of a listing, up to `limit`."""
        records: list[Any] = []
        while limit is None or len(records) < limit:
            request.page.limit = 0 if limit is None else min(limit - len(records), 10_000)
            page: Any = await self.send(request, reply, needs_api_2=needs_api_2)
            records += getattr(page, page.DESCRIPTOR.fields_by_number[1].name)
            request.page.token = page.page.next_token
            if not request.page.token:
                break
        return records


class Blocking:
    """The mode of Client's accessors."""


class Asyncio:
    """The mode of AsyncClient's accessors."""


Mode = TypeVar("Mode")


class Accessor(Generic[Mode]):
    def __init__(self, stub: Stub) -> None:
        self._stub = stub


class method(Generic[P, T]):
    """Makes a coroutine an accessor's method. It runs on the network thread, and its caller blocks
    or awaits, by the accessor's mode."""

    def __init__(self, function: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]) -> None:
        self._function = function
        self.__doc__ = function.__doc__

    @overload
    def __get__(self, accessor: Accessor[Blocking], owner: type) -> Callable[P, T]: ...

    @overload
    def __get__(
        self, accessor: Accessor[Asyncio], owner: type
    ) -> Callable[P, Coroutine[Any, Any, T]]: ...

    def __get__(self, accessor: Accessor[Any] | None, owner: type) -> Callable[..., Any]:
        if accessor is None:
            return self._function
        threads = accessor._stub.connection.threads
        run = threads.block_on if accessor._stub.is_blocking else threads.wait_on

        @functools.wraps(self._function)
        def bound(*arguments: Any, **options: Any) -> Any:
            return run(self._function(accessor, *arguments, **options))

        return bound
