"""The calls of one client, from their start to their replies. It is for the network thread."""

import asyncio
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

from .. import errors, v1
from .stream import Stream

LARGE_BYTES = 1 << 20
_FRAME_BYTES = 256 << 10
_CALL_OVERHEAD = 256
# Well below what makes the server stop reading, so that renewals always get through.
_WINDOW_BYTES = 8 << 20
_CREDIT_BYTES = 4 << 20


class Watcher(Protocol):
    def on_change(self, encoded: bytes) -> None: ...

    def on_caught_up(self, history_id: int, revision: int) -> None:
        """Every change up to that revision has been sent."""


class StreamLost(errors.Unavailable):
    """Ends a Watch, which has to be sent anew with its cursor."""


@dataclass(eq=False)
class Call:
    method: str
    request: bytes
    # Whether running it twice differs from running it once.
    runs_once: bool = False
    fence: v1.Fence | None = None
    needs_api_2: bool = False
    at: v1.Instant | None = None
    # The library's own: it overtakes the others, and outlasts a refusal of the token.
    is_own: bool = False
    # A call that has one ends only with an error.
    watcher: Watcher | None = None
    reply: "asyncio.Future[bytes]" = field(default_factory=asyncio.Future)
    sequence: int = 0
    # The server's revision as known when it was first sent. Zero if it never was.
    first_sent_at: int = 0
    # As in v1.ServerFrame, for the frame that has answered it.
    is_unsure: bool = False

    @property
    def may_have_run(self) -> bool:
        return self.runs_once and self.first_sent_at != 0


@dataclass
class _Flow:
    """The state of one stream."""

    stream: Stream
    methods: dict[str, int]
    capabilities: set[str]
    unsent: deque[Call] = field(default_factory=deque)
    # What each call that awaits its reply counts for, and their sum.
    costs: dict[int, int] = field(default_factory=dict)
    cost: int = 0
    watches: dict[int, Call] = field(default_factory=dict)
    cancels: list[int] = field(default_factory=list)
    owed_credit: int = _CREDIT_BYTES
    # The pieces of the large reply that is arriving.
    arriving: bytearray = field(default_factory=bytearray)
    # The last revision up to which all was sent, if no change has come since.
    caught_up: int = 0
    will_flush: bool = False


def _pieces(call: v1.Call, request: bytes) -> Iterator[v1.ClientFrame]:
    call.total_size = len(request)
    for start in range(0, len(request), _FRAME_BYTES):
        call.request = request[start : start + _FRAME_BYTES]
        yield v1.ClientFrame(calls=[call])


class Calls:
    """Sends the calls in order, and those without a reply again on each new stream."""

    def __init__(self) -> None:
        self._open: dict[int, Call] = {}
        self._last_sequence = 0
        self._flow: _Flow | None = None
        self._history_id = 0
        self._revision = 0

    def start(self, call: Call) -> None:
        self._last_sequence += 1
        call.sequence = self._last_sequence
        self._open[call.sequence] = call
        if flow := self._flow:
            (flow.unsent.appendleft if call.is_own else flow.unsent.append)(call)
            self._flush_soon()

    def forget(self, call: Call) -> None:
        """It is not sent again, and gets nothing more."""
        self._open.pop(call.sequence, None)
        if flow := self._flow:
            was_sent = call.sequence in flow.costs
            flow.cost -= flow.costs.pop(call.sequence, 0)
            if call.watcher and (flow.watches.pop(call.sequence, None) or was_sent):
                flow.cancels.append(call.sequence)
            if flow.unsent or flow.cancels:
                self._flush_soon()

    def fail(self, call: Call, error: errors.Error) -> None:
        self.forget(call)
        if not call.reply.done():
            call.reply.set_exception(error)

    def refuse_all(self, refusal: errors.Error) -> None:
        for call in [call for call in self._open.values() if not call.is_own]:
            self._give_up(call, errors.from_code(refusal.code, str(refusal)))

    def attach(self, stream: Stream, frame: v1.ServerFrame) -> None:
        welcome = frame.welcome
        if self._history_id != welcome.history_id:
            for call in [call for call in self._open.values() if call.may_have_run]:
                self._give_up(call, errors.Unknown("its store has been replaced by another"))
        self._history_id = welcome.history_id
        self._revision = max(frame.revision, 1)
        methods = {name: number for number, name in enumerate(welcome.methods)}
        in_order = sorted(self._open.values(), key=lambda call: not call.is_own)
        self._flow = _Flow(stream, methods, set(welcome.capabilities), deque(in_order))
        self._flush_soon()

    def detach(self) -> None:
        flow, self._flow = self._flow, None
        for call in flow.watches.values() if flow else ():
            if flow and flow.caught_up and call.watcher:
                call.watcher.on_caught_up(self._history_id, flow.caught_up)
            self.fail(call, StreamLost())

    def on_frame(self, frame: v1.ServerFrame) -> None:
        flow = self._flow
        assert flow
        self._revision = max(frame.revision, 1)
        for reply in frame.replies:
            self._on_reply(flow, reply, frame.is_unsure)
        for notification in frame.notifications:
            for change in notification.changes:
                flow.owed_credit += len(change)
                if (call := flow.watches.get(notification.sequence)) and call.watcher:
                    call.watcher.on_change(change)
        if frame.caught_up or frame.notifications:
            flow.caught_up = frame.revision if frame.caught_up else 0
        if flow.owed_credit >= _CREDIT_BYTES // 4:
            self._flush_soon()

    def _on_reply(self, flow: _Flow, reply: v1.Reply, is_unsure: bool) -> None:
        body = reply.body
        if reply.total_size:
            flow.arriving += body
            if len(flow.arriving) < reply.total_size:
                return
            body, flow.arriving = bytes(flow.arriving), bytearray()
        if (call := self._open.get(reply.sequence)) is None:
            return
        if reply.code:
            return self.fail(call, errors.from_code(reply.code, body.decode(errors="replace")))
        if call.watcher:
            del self._open[call.sequence]
            flow.cost -= flow.costs.pop(call.sequence)
            flow.watches[call.sequence] = call
            return
        self.forget(call)
        call.is_unsure = is_unsure
        if not call.reply.done():
            call.reply.set_result(body)

    def _give_up(self, call: Call, why: errors.Error) -> None:
        doubt = errors.Unknown(f"the write may or may not have happened: {why}")
        self.fail(call, doubt if call.may_have_run else why)

    def _flush_soon(self) -> None:
        if self._flow and not self._flow.will_flush:
            self._flow.will_flush = True
            asyncio.get_running_loop().call_soon(self._flush, self._flow)

    def _flush(self, flow: _Flow) -> None:
        if flow is not self._flow:
            return
        flow.will_flush = False
        frame = v1.ClientFrame(cancels=flow.cancels, credit=flow.owed_credit)
        flow.cancels, flow.owed_credit = [], 0
        limit = flow.cost + _FRAME_BYTES
        large = None
        while flow.unsent and not large and (flow.cost < _WINDOW_BYTES or flow.unsent[0].is_own):
            if flow.cost >= limit:
                self._flush_soon()
                break
            call = flow.unsent.popleft()
            if call.sequence not in self._open or (sent := self._encode(flow, call)) is None:
                continue
            if len(call.request) > LARGE_BYTES:
                large = _pieces(sent, call.request)
            else:
                sent.request = call.request
                frame.calls.append(sent)
            flow.costs[call.sequence] = _CALL_OVERHEAD + len(sent.request)
            flow.cost += flow.costs[call.sequence]
        if frame.ByteSize():
            frame.lowest_awaited = next(iter(self._open), self._last_sequence + 1)
            flow.stream.write(frame)
        if large:
            flow.stream.write_pieces(large)
            self._flush_soon()

    def _encode(self, flow: _Flow, call: Call) -> v1.Call | None:
        """Without its request. None, with the call failed, if the server is too old for it."""
        if (
            call.method not in flow.methods
            or (call.needs_api_2 and "api-2" not in flow.capabilities)
            or (call.at is not None and "at" not in flow.capabilities)
        ):
            self._give_up(
                call, errors.Unimplemented(f"the server is too old for this {call.method}")
            )
            return None
        sent = v1.Call(
            sequence=call.sequence,
            method=flow.methods[call.method],
            resent_since=call.first_sent_at,
            fence=call.fence,
            at=call.at,
        )
        call.first_sent_at = call.first_sent_at or self._revision
        return sent
