"""Machines that are namespaces, on a bridge within the tests' own network, which has no way out."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.children import Child
from harness.cluster import OBJECT_STORE_BYTES
from harness.waiting import wait_for_exit, wait_until

BRIDGE = "10.77.0.1"


def _ip(*arguments):
    subprocess.run(["ip", *arguments], check=True, env={"PATH": "/usr/sbin:/sbin:/usr/bin:/bin"})


@contextlib.contextmanager
def bridge():
    _ip("link", "add", "name", "hub", "up", "type", "bridge")
    try:
        _ip("address", "add", f"{BRIDGE}/24", "dev", "hub")
        yield
    finally:
        _ip("link", "delete", "hub")


class Machine:
    """Has its own address, ports, processes and /tmp/ray."""

    def __init__(self, number):
        self.ip = f"10.77.0.{number}"
        self._cable = f"cable{number}"
        self._children = contextlib.ExitStack()
        files = tempfile.mkdtemp(prefix=f"{self.ip}-", dir="/tmp/ray")
        self.logs = Path(files) / "session_latest/logs"
        # The shell is its process 1, and reaps the others.
        script = f"mount --bind {files} /tmp/ray; echo up; sleep infinity & wait"
        flags = ["--net", "--pid", "--mount-proc", "--fork", "--kill-child"]
        self._holder = self._children.enter_context(
            Child(["unshare", *flags, "bash", "-ec", script])
        )
        self._holder.wait_for_output("up")
        self._own = {process.pid for process in self._holder.family()}
        self._init = self._holder.family()[1].pid
        _ip("link", "add", "name", self._cable, "master", "hub", "up", "type", "veth",
            "peer", "name", "eth0", "netns", str(self._init))  # fmt: skip
        setup = f"ip link set lo up; ip address add {self.ip}/24 dev eth0; ip link set eth0 up"
        assert self.start(["bash", "-ec", f"PATH=$PATH:/usr/sbin:/sbin; {setup}"]).wait() == 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        _ip("link", "delete", self._cable)
        self._children.close()

    @property
    def enter(self):
        """Put before a command, it runs that here."""
        return ["nsenter", f"--target={self._init}", "--net", "--mount", "--pid"]

    def start(self, command, env=None):
        return self._children.enter_context(Child([*self.enter, *command], env))

    def ray_start(self, *flags, env=None):
        """Returns `ray start` while it is still running."""
        module = "ray.scripts.scripts" if "--head" in flags else "harness.join"
        common = [f"--node-ip-address={self.ip}", f"--object-store-memory={OBJECT_STORE_BYTES}"]
        return self.start([sys.executable, "-m", module, "start", *common, *flags], env)

    def freeze(self):
        self._signal_all(signal.SIGSTOP)

    def thaw(self):
        self._signal_all(signal.SIGCONT)

    def kill(self):
        """Every process at one instant."""
        self.freeze()
        wait_until(lambda: not [wait_for_exit(pid) for pid in self._signal_all(signal.SIGKILL)])

    def unplug(self):
        _ip("link", "set", self._cable, "down")

    def plug(self):
        _ip("link", "set", self._cable, "up")

    def _signal_all(self, number):
        network = os.readlink(f"/proc/{self._init}/ns/net")
        signalled = []
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                if int(entry.name) not in self._own and os.readlink(entry / "ns/net") == network:
                    os.kill(int(entry.name), number)
                    signalled.append(int(entry.name))
        return signalled
