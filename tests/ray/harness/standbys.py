"""What stands around a cluster that has standbys."""

import contextlib
import os
import sys

from ray._private import services

from harness.children import Child
from harness.cluster import free_port
from harness.redis import Redis
from harness.release import MINOR
from harness.waiting import wait_until


class Standby(Child):
    """A gcsd that knows nothing of Ray but the token."""

    def __init__(self, directory, store):
        self.port = free_port()
        program = directory / f"gcsd-{self.port}"
        program.symlink_to(services.GCS_SERVER_EXECUTABLE)
        flags = [f"--listen=127.0.0.1:{self.port}", f"--store={store}"]
        if MINOR >= 59:
            (directory / "token").write_text(os.environ["RAY_AUTH_TOKEN"])
            flags.append(f"--token-file={directory / 'token'}")
        super().__init__([program, *flags])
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
