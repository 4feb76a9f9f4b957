"""One SessionService.Connect stream, on threads of its own."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc

from .. import errors, v1

_OPTIONS = [
    # A channel of its own for each attempt, so that gRPC's back-off does not add to ours.
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.enable_retries", 0),
    ("grpc.max_receive_message_length", -1),
    ("grpc.keepalive_time_ms", 2750),
    ("grpc.keepalive_timeout_ms", 2750),
    ("grpc.http2.ping_timeout_ms", 2750),
    ("grpc.http2.max_pings_without_data", 0),
]


@dataclass(frozen=True)
class Tls:
    """PEM files, which are read for each new connection."""

    # Who has signed the server's certificate. By default, the authorities that gRPC trusts.
    ca: str | Path | None = None
    # For a server that asks for them.
    certificate: str | Path | None = None
    key: str | Path | None = None

    def load(self) -> grpc.ChannelCredentials:
        if (self.certificate is None) != (self.key is None):
            raise errors.InvalidArgument("a certificate and its key go together")
        files = (self.ca, self.key, self.certificate)
        return grpc.ssl_channel_credentials(
            *(Path(path).read_bytes() if path else None for path in files)
        )


class Stream:
    """`deliver` gets each frame, and at last the error that has ended the stream."""

    def __init__(
        self,
        address: str,
        token: str,
        credentials: grpc.ChannelCredentials | None,
        deliver: Callable[[v1.ServerFrame | errors.Error], object],
    ) -> None:
        self._changed = threading.Condition()
        self._frames: deque[v1.ClientFrame] = deque()
        self._pieces: Iterator[v1.ClientFrame] = iter(())
        self._is_closed = False
        self._deliver = deliver
        self._channel = (
            grpc.secure_channel(address, credentials, _OPTIONS)
            if credentials
            else grpc.insecure_channel(address, _OPTIONS)
        )
        connect: Any = self._channel.stream_stream(
            "/gcs.v1.SessionService/Connect",
            v1.ClientFrame.SerializeToString,
            v1.ServerFrame.FromString,
        )
        metadata = [("authorization", f"Bearer {token}")] if token else []
        self._call = connect(self._outgoing(), metadata=metadata)
        threading.Thread(target=self._read, name="gcsd-stream", daemon=True).start()

    def write(self, frame: v1.ClientFrame) -> None:
        with self._changed:
            self._frames.append(frame)
            self._changed.notify()

    def write_pieces(self, pieces: Iterator[v1.ClientFrame]) -> None:
        """They go whenever no other frame waits, in place of any that are left."""
        with self._changed:
            self._pieces = pieces
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self._call.cancel()

    def _outgoing(self) -> Iterator[v1.ClientFrame]:
        while (frame := self._next_frame()) is not None:
            yield frame

    def _next_frame(self) -> v1.ClientFrame | None:
        with self._changed:
            while not self._is_closed:
                frame = self._frames.popleft() if self._frames else next(self._pieces, None)
                if frame is not None:
                    return frame
                self._changed.wait()
        return None

    def _read(self) -> None:
        end: errors.Error = errors.Unavailable("the server closed the stream")
        try:
            for frame in self._call:
                self._deliver(frame)
        except grpc.RpcError:
            details = self._call.details() or ""
            hangs = "keepalive" in details or "ping timeout" in details
            code = errors.DeadlineExceeded.code if hangs else self._call.code().value[0]
            # gRPC's text for a failed connect is long, and ends with the part that matters.
            end = errors.from_code(code, details.rpartition("remote host: ")[2])
        self._deliver(end)
        self._channel.close()
