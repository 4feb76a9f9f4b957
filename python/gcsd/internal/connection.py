"""Finds a server, and finds one again whenever the stream breaks. It is for the network thread."""

import asyncio
import contextlib
import enum
import itertools
import os
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .. import errors, v1
from .calls import LARGE_BYTES, Call, Calls
from .stream import Stream, Tls
from .threads import Threads, log

_FIRST_BACKOFF = 0.01
_MAX_BACKOFF = 0.25
# The wait for a welcome starts short where there are other servers to try, and doubles.
_FIRST_PATIENCE = 0.4
_MAX_PATIENCE = 3.0
# After so many that led nowhere, the leader is taken to be within the standby's reach only.
_MAX_HINTS = 2


class ConnectionState(enum.Enum):
    CONNECTED = "connected"
    # Calls wait for a server, up to their deadlines.
    RECONNECTING = "reconnecting"
    # The servers refuse the token, so calls raise Unauthenticated. The client keeps trying.
    REFUSED = "refused"


StateCallback = Callable[[ConnectionState, errors.Error | None], object]


def _parse_addresses(text: str) -> list[str]:
    addresses = []
    for part in text.split(","):
        host, colon, port = part.strip().rpartition(":")
        if not colon or not port.isdigit() or "/" in host:
            raise errors.InvalidArgument(f"{part!r} is not HOST:PORT")
        addresses.append(f"{host or '127.0.0.1'}:{port}")
    return addresses


def _check_token(token: str) -> str:
    token = token.strip()
    if not (token.isascii() and token.isprintable()):
        raise errors.InvalidArgument("the token is not one line of printable ASCII")
    return token


class Login:
    """The token and the certificates. A file that is just being replaced leaves the last in use."""

    def __init__(self, token: str, token_file: str | Path | None, tls: Tls | None) -> None:
        if token and token_file:
            raise errors.InvalidArgument("give a token or a token_file, not both")
        self.token = _check_token(token)
        self._token_file = token_file
        self._tls = tls
        self._read()

    def refresh(self) -> None:
        with contextlib.suppress(OSError, errors.InvalidArgument):
            self._read()

    def _read(self) -> None:
        if self._token_file:
            text = Path(self._token_file).read_text("utf-8-sig", errors="replace")
            if not (token := _check_token(text.partition("\n")[0])):
                raise errors.InvalidArgument(f"the first line of {self._token_file} is blank")
            self.token = token
        self.credentials = self._tls.load() if self._tls else None


class Connection:
    def __init__(
        self, address: str, name: str, login: Login, on_state: StateCallback | None
    ) -> None:
        self._addresses = _parse_addresses(address)
        self._hello = v1.Hello(client_id=os.urandom(16), client_name=name)
        self._login = login
        self._on_state = on_state
        self.calls = Calls()
        self.state = ConnectionState.RECONNECTING
        self._trouble: errors.Error = errors.Unavailable("no answer yet")
        self._has_answer = asyncio.Event()
        # The server takes one large request of a client at a time.
        self._large_request = asyncio.Lock()
        self._reset()
        self.threads = Threads()
        self.threads.post(lambda: self.threads.spawn(self._run()))

    async def await_server(self, timeout: float) -> None:
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._has_answer.wait(), timeout)
        if self.state is ConnectionState.REFUSED:
            raise errors.Unauthenticated(self._trouble)
        if not self._has_answer.is_set():
            raise errors.Unavailable(self._why_unreachable())

    async def run(self, call: Call, timeout: float | None) -> bytes:
        """Returns the encoded reply."""
        loop = asyncio.get_running_loop()
        expire = partial(self._expire, call, timeout)
        timer = None if timeout is None else loop.call_later(timeout, expire)
        try:
            async with (
                self._large_request if len(call.request) > LARGE_BYTES else contextlib.nullcontext()
            ):
                if not call.reply.done():
                    self.calls.start(call)
                return await call.reply
        finally:
            self.calls.forget(call)
            if timer:
                timer.cancel()

    def timed_out(self, timeout: float | None) -> errors.Error:
        cause = "" if self.state is ConnectionState.CONNECTED else f"; {self._why_unreachable()}"
        return errors.DeadlineExceeded(f"no answer in {timeout} s{cause}")

    def _expire(self, call: Call, timeout: float | None) -> None:
        self.calls.fail(call, self.timed_out(timeout))

    def _why_unreachable(self) -> str:
        return f"cannot reach a server at {' or '.join(self._addresses)}: {self._trouble}"

    def _reset(self) -> None:
        """These count since the last welcome."""
        self._backoff = _FIRST_BACKOFF
        self._patience = _FIRST_PATIENCE if len(self._addresses) > 1 else _MAX_PATIENCE
        self._hints = self._failures = 0
        self._refusal: errors.Error | None = None

    def _enter(self, state: ConnectionState, address: str, why: errors.Error | None) -> None:
        if state is not ConnectionState.RECONNECTING:
            self._has_answer.set()
        if state is not self.state:
            self.state = state
            (log.warning if why else log.info)("%s: %s", state.value, why or address)
            if self._on_state:
                self.threads.call_back(partial(self._on_state, state, why))

    async def _run(self) -> None:
        addresses = itertools.cycle(self._addresses)
        address = next(addresses)
        while True:
            preferred = await self._visit(address)
            failed, address = address, preferred or next(addresses)
            if not preferred and address == failed:
                address = next(addresses)
            await asyncio.sleep(self._backoff * random.uniform(0.5, 1))
            self._backoff = min(2 * self._backoff, _MAX_BACKOFF)

    async def _visit(self, address: str) -> str:
        """Uses one stream until it ends. Returns where to go next, if not to the next address."""
        inbox: asyncio.Queue[v1.ServerFrame | errors.Error] = asyncio.Queue()
        self._login.refresh()
        deliver = partial(self.threads.post, inbox.put_nowait)
        stream = Stream(address, self._login.token, self._login.credentials, deliver)
        try:
            hello = v1.ClientFrame(hello=self._hello)
            if self._hints < _MAX_HINTS:
                hello.hello.capabilities.append("leader-hint")
            stream.write(hello)
            silence = errors.DeadlineExceeded(f"no answer in {self._patience} s")
            timer = asyncio.get_running_loop().call_later(self._patience, inbox.put_nowait, silence)
            news = await inbox.get()
            timer.cancel()
            if news is silence:
                self._patience = min(2 * self._patience, _MAX_PATIENCE)
            if isinstance(news, errors.Error):
                self._on_failure(address, news)
                return ""
            if news.welcome.leader_hint:
                self._hints += 1
                return news.welcome.leader_hint
            self._reset()
            self._enter(ConnectionState.CONNECTED, address, None)
            self.calls.attach(stream, news)
            while not isinstance(news := await inbox.get(), errors.Error):
                self.calls.on_frame(news)
            self._trouble = errors.Unavailable(f"{address}: {news}")
            self._enter(ConnectionState.RECONNECTING, address, self._trouble)
            return "" if isinstance(news, errors.DeadlineExceeded) else address
        finally:
            self.calls.detach()
            stream.close()

    def _on_failure(self, address: str, why: errors.Error) -> None:
        self._trouble = why
        self._failures += 1
        if isinstance(why, errors.Unauthenticated):
            self._refusal = errors.Unauthenticated(f"{address}: {why}")
        # While servers are given a new token one by one, another may still take ours.
        if self._refusal and self._failures >= len(self._addresses):
            self._trouble, self._refusal, self._failures = self._refusal, None, 0
            self._enter(ConnectionState.REFUSED, address, self._trouble)
            self.calls.refuse_all(self._trouble)
