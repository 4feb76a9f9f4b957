"""usage: python -m harness.balancer PORT TARGET_PORT...

Passes each connection to the next of the targets that takes it.
"""

import contextlib
import socket
import socketserver
import sys
import threading


def _pump(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(2**16):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, port, *targets):
        super().__init__(("127.0.0.1", port), None)
        self._ports = list(targets)

    def finish_request(self, request, _):
        self._ports = self._ports[1:] + self._ports[:1]
        for port in self._ports:
            with socket.socket() as target:
                if target.connect_ex(("127.0.0.1", port)) != 0:
                    continue
                for end in (request, target):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=_pump, args=(target, request), daemon=True).start()
                _pump(request, target)
                return


if __name__ == "__main__":
    server = _Server(*map(int, sys.argv[1:]))
    print("listening")
    server.serve_forever()
