"""What stands around a cluster that has standbys."""

import contextlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor

from ray._private import services
from ray.experimental import internal_kv

from harness.children import Child, node_flags, ray_start
from harness.cluster import free_port
from harness.programs import Counter
from harness.redis import Redis
from harness.release import MINOR
from harness.waiting import get, wait_until


class Standby(Child):
    """A gcsd that knows nothing of Ray but the token."""

    def __init__(
        self, directory, store, *, host="127.0.0.1", program=None, access=None, is_awaited=True
    ):
        self.port = free_port()
        link = directory / f"gcsd-{self.port}"
        link.symlink_to(program or services.GCS_SERVER_EXECUTABLE)
        flags = [f"--listen={host}:{self.port}", f"--store={store}"]
        if access:
            flags.append(access)
        elif MINOR >= 59:
            (directory / "token").write_text(os.environ["RAY_AUTH_TOKEN"])
            flags.append(f"--token-file={directory / 'token'}")
        super().__init__([link, *flags])
        if is_awaited:
            self.wait_for_output("standing by")


class Balancer(Child):
    """It is a process of its own, since an older Ray holds Python's lock while it connects."""

    def __init__(self, *ports):
        port = free_port()
        self.address = f"127.0.0.1:{port}"
        super().__init__([sys.executable, "-m", "harness.balancer", *map(str, (port, *ports))])
        self.wait_for_output("listening")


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


def join(address, resource):
    return ray_start(f"--address={address}", f'--resources={{"{resource}": 100}}', *node_flags())


def port_of(address):
    return int(address.rpartition(":")[2])


class Workload:
    """Creates named actors on two nodes, and a key for each, until it is stopped."""

    def __init__(self):
        self.created = []
        self._is_stopping = False
        self._running = ThreadPoolExecutor(1).submit(self._run)

    def _run(self):
        while not self._is_stopping:
            name = f"actor-{len(self.created)}"
            resources = {"ab"[len(self.created) % 2]: 1}
            actor = Counter.options(name=name, lifetime="detached", resources=resources).remote()
            assert get(actor.add.remote()) == 1
            internal_kv._internal_kv_put(name.encode(), b"made")
            self.created.append(name)

    def wait_for_progress(self):
        goal = len(self.created) + 3
        wait_until(lambda: len(self.created) >= goal or self._running.done())
        assert not self._running.done(), self._running.exception()

    def stop(self):
        self._is_stopping = True
        self._running.result()
