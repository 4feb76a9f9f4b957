import contextlib
import socket
import threading


class Proxy:
    """A TCP balancer that takes the first of its targets that is up, and that can fail."""

    def __init__(self, targets):
        self.targets = targets
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._sockets = []
        self._passes = {"requests": threading.Event(), "replies": threading.Event()}
        self.thaw()
        threading.Thread(target=self._accept, daemon=True).start()

    def freeze(self, *directions):
        """Nothing gets through, and neither side is told."""
        for direction in directions or self._passes:
            self._passes[direction].clear()

    def thaw(self):
        for passes in self._passes.values():
            passes.set()

    def cut(self):
        """Closes each connection, and loses what is held up in it."""
        sockets, self._sockets = self._sockets, []
        _shut(*sockets)
        self.thaw()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        _shut(self._listener)
        self._listener.close()
        self.cut()

    def _accept(self):
        with contextlib.suppress(OSError):
            while near := self._listener.accept()[0]:
                if (far := self._dial()) is None:
                    near.close()
                    continue
                self._sockets += [near, far]
                for ends in ((near, far, "requests"), (far, near, "replies")):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _dial(self):
        for target in self.targets:
            with contextlib.suppress(ConnectionError):
                return socket.create_connection(target.split(":"))
        return None

    def _copy(self, source, sink, direction):
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while (data := source.recv(1 << 16)) and self._passes[direction].wait():
                sink.sendall(data)
        self._passes[direction].wait()
        _shut(source, sink)


def _shut(*sockets):
    for one in sockets:
        with contextlib.suppress(OSError):
            one.shutdown(socket.SHUT_RDWR)
