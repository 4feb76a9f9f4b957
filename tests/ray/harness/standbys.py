"""What stands around a cluster that has standbys."""

import contextlib
import os
import socket
import socketserver
import threading

import ray
from ray._private import services

from harness.children import Child
from harness.cluster import free_port
from harness.redis import Redis
from harness.waiting import wait_until


class Standby(Child):
    """A gcsd that knows nothing of Ray but the token."""

    def __init__(self, directory, store):
        self.port = free_port()
        program = directory / f"gcsd-{self.port}"
        program.symlink_to(services.GCS_SERVER_EXECUTABLE)
        flags = [f"--listen=127.0.0.1:{self.port}", f"--store={store}"]
        if tuple(map(int, ray.__version__.split(".")[:2])) >= (2, 60):
            (directory / "token").write_text(os.environ["RAY_AUTH_TOKEN"])
            flags.append(f"--token-file={directory / 'token'}")
        super().__init__([program, *flags])
        self.wait_for_output("standing by")


def _pump(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(2**16):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


class Balancer(socketserver.ThreadingTCPServer):
    """Passes each connection to the next of the ports that takes it."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, *ports):
        port = free_port()
        super().__init__(("127.0.0.1", port), None)
        self.address = f"127.0.0.1:{port}"
        self._ports = list(ports)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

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


@contextlib.contextmanager
def watched_redis(directory):
    """Yields a primary, its replica, and the store URL that names their Sentinel."""
    with (
        Redis(directory, "--repl-diskless-sync-delay", "0") as primary,
        Redis(directory, "--replicaof", "127.0.0.1", str(primary.port)) as replica,
    ):
        wait_until(lambda: "master_link_status:up" in replica.run("INFO", "replication"))
        config = directory / "sentinel.conf"
        config.write_text(
            f"sentinel monitor main 127.0.0.1 {primary.port} 1\n"
            "sentinel down-after-milliseconds main 3000\n"
        )
        with Redis(directory, "--sentinel", config=config) as sentinel:
            yield primary, replica, f"redis+sentinel://{sentinel.address}/main"
