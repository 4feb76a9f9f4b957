"""The time for which a node, a task lease or a session is valid."""

import asyncio
import enum
import time
import weakref
from collections.abc import Callable
from functools import partial

from google.protobuf.message import Message

from . import errors
from .internal.connection import Connection
from .internal.stub import Stub, call_for
from .internal.threads import log

_RENEWALS_PER_TERM = 4
# The rest is for the holder to stop in, and for clocks that run at different rates.
_TRUSTED_SHARE = 0.9


class TermState(enum.Enum):
    # The server cannot have given the holder's work to another.
    HELD = "held"
    # No renewal has been confirmed in time, so it may be about to. Stop or pause the work. The term
    # is held again if the server turns out to have waited, as it does after an outage of its own.
    LAPSED = "lapsed"
    ENDED = "ended"


class Term:
    """The client renews it for as long as this object exists. It lapses by this process's own
    clock, a tenth of its length before the server could end it, so a holder that is cut off knows
    in time."""

    def __init__(
        self,
        stub: Stub,
        subject: str,
        renewal: Message,
        length: float,
        start: float,
        on_renewed: Callable[[bytes], object] | None = None,
        within: "Term | None" = None,
    ) -> None:
        """`start` is no later than the server began it. It lapses and ends with `within`."""
        self._owner = stub.owner
        self._threads = stub.connection.threads
        self._within = within
        self._inner: weakref.WeakSet[Term] = weakref.WeakSet()
        if within:
            within._inner.add(self)
        self._subject = subject
        self._held_until = start + _TRUSTED_SHARE * length
        self._announced = TermState.HELD
        self._callbacks: list[Callable[[TermState], object]] = []
        self._task = self._threads.spawn(
            _renew(weakref.ref(self), stub.connection, renewal, length, start, on_renewed)
        )

    @property
    def state(self) -> TermState:
        """It reads the clock, so it is right even if the process has been frozen."""
        if self._threads.has_ended or self._announced is TermState.ENDED:
            return TermState.ENDED
        if self._within and (outer := self._within.state) is not TermState.HELD:
            return outer
        return TermState.HELD if time.monotonic() < self._held_until else TermState.LAPSED

    @property
    def is_held(self) -> bool:
        return self.state is TermState.HELD

    def on_change(self, callback: Callable[[TermState], object]) -> None:
        """It runs on the client's callback thread, beginning with the state now unless that is
        HELD."""

        def add() -> None:
            self._callbacks.append(callback)
            if self._announced is not TermState.HELD:
                self._threads.call_back(partial(callback, self._announced))

        self._threads.post(add)

    def _announce(self, state: TermState) -> None:
        if self._announced in (state, TermState.ENDED):
            return
        self._announced = state
        if state is not TermState.ENDED:
            log.warning("the term of %s is now %s", self._subject, state.value)
        for callback in self._callbacks:
            self._threads.call_back(partial(callback, state))
        for inner in self._inner:
            inner._announce(inner.state)

    def _end(self) -> None:
        self._announce(TermState.ENDED)
        self._task.cancel()


def _lapse(weak: "weakref.ref[Term]") -> None:
    if term := weak():
        term._announce(TermState.LAPSED)


def _confirm(weak: "weakref.ref[Term]", held_until: float) -> None:
    if term := weak():
        term._held_until = held_until
        term._announce(term.state)


async def _renew(
    weak: "weakref.ref[Term]",
    connection: Connection,
    renewal: Message,
    length: float,
    sent: float,
    on_renewed: Callable[[bytes], object] | None,
) -> None:
    """A term counts from when its last confirmed renewal was sent, and the server's from when that
    arrived, so ours runs out first."""
    loop = asyncio.get_running_loop()
    lapse = loop.call_at(sent + _TRUSTED_SHARE * length, _lapse, weak)
    try:
        while True:
            await asyncio.sleep(sent + length / _RENEWALS_PER_TERM - loop.time())
            if weak() is None:
                return
            sent = loop.time()
            call = call_for(renewal, is_own=True)
            try:
                reply = await connection.run(call, None)
            except (errors.NotFound, errors.FailedPrecondition):
                return
            except errors.Error:
                continue
            if on_renewed:
                on_renewed(reply)
            if not call.is_unsure:
                lapse.cancel()
                lapse = loop.call_at(sent + _TRUSTED_SHARE * length, _lapse, weak)
                _confirm(weak, lapse.when())
    finally:
        lapse.cancel()
        if term := weak():
            term._announce(TermState.ENDED)
