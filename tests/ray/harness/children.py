"""Child processes: other drivers, Ray's command line, and nodes that it starts."""

import contextlib
import json
import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import ray

# Ray brings its own psutil, and puts it on the path.
import psutil  # isort: skip

from harness.cluster import FAST_DETECTION, NAMESPACE, OBJECT_STORE_BYTES, free_port
from harness.waiting import LIMIT_S, wait_for_exit, wait_until

RAY = [sys.executable, "-m", "ray.scripts.scripts"]
RAY_JOIN = [sys.executable, "-m", "harness.join"]


class Child:
    """A process that is killed on leaving the `with` block, along with all that it started."""

    def __init__(self, command, env=None):
        self._directory = tempfile.TemporaryDirectory()
        self.directory = Path(self._directory.name)
        # A job's entry point finds this interpreter as `python`.
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        with (self.directory / "output").open("w") as output:
            self.process = subprocess.Popen(
                command,
                cwd=Path.home(),
                env=os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1"} | (env or {}),
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self.process.stdin.close()
        print(self.output())
        self._directory.cleanup()

    def output(self):
        return (self.directory / "output").read_text(errors="replace")

    def wait_for_output(self, text):
        wait_until(lambda: self.process.poll() is not None or text in self.output())
        assert text in self.output(), self.output()

    def wait(self):
        return self.process.wait(LIMIT_S)

    def family(self):
        root = psutil.Process(self.process.pid)
        return [root, *root.children(recursive=True)]

    def kill(self):
        """Freezes them all first, so that none sees another die and says goodbye."""
        if self.process.poll() is not None:
            return
        family = self.family()
        for act in (psutil.Process.suspend, psutil.Process.kill):
            for member in family:
                with contextlib.suppress(psutil.NoSuchProcess):
                    act(member)
        self.process.wait()
        for member in family:
            wait_for_exit(member.pid)


class Driver(Child):
    """Calls a module-level function as a job of its own. `init` goes to `ray.init`."""

    def __init__(self, address, function, *args, env=None, within=(), **init):
        super().__init__([*within, sys.executable, "-m", "harness.children"], env)
        init = {"address": address, "namespace": NAMESPACE} | init
        pickle.dump((self.directory, init, function, args), self.process.stdin)
        self.process.stdin.flush()

    def job_id(self):
        return wait_until((self.directory / "job").read_text, retry_on=FileNotFoundError)

    def result(self):
        assert self.wait() == 0, self.output()
        return pickle.loads((self.directory / "result").read_bytes())


def run_driver(address, function, *args, **options):
    with Driver(address, function, *args, **options) as driver:
        return driver.result()


def ray_command(*arguments, env=None):
    """Runs `ray` to success, and returns what it printed."""
    program = RAY_JOIN if arguments[0] == "start" and "--head" not in arguments else RAY
    with Child([*program, *arguments], env) as child:
        assert child.wait() == 0, child.output()
        return child.output()


def node_flags(*, num_cpus=1):
    """For `ray start`: a small node that takes none of Ray's fixed ports."""
    return [
        f"--num-cpus={num_cpus}",
        f"--object-store-memory={OBJECT_STORE_BYTES}",
        f"--dashboard-agent-listen-port={free_port()}",
        "--min-worker-port=0",
        "--max-worker-port=0",
    ]


def head_flags(port, *, dashboard_port=None, num_cpus=1):
    return [
        "--head",
        f"--port={port}",
        f"--include-dashboard={dashboard_port is not None}",
        f"--dashboard-port={dashboard_port or free_port()}",
        f"--ray-client-server-port={free_port()}",
        f"--system-config={json.dumps(FAST_DETECTION)}",
        *node_flags(num_cpus=num_cpus),
    ]


@contextlib.contextmanager
def ray_start(*flags, env=None):
    """Runs `ray start` in the foreground, so that the node can be ended without `ray stop`."""
    program = RAY if "--head" in flags else RAY_JOIN
    with Child([*program, "start", "--block", *flags], env) as node:
        node.wait_for_output("Ray runtime started")
        yield node


def _drive():
    directory, init, function, args = pickle.load(sys.stdin.buffer)
    ray.init(**init)
    (directory / "job").write_text(ray.get_runtime_context().get_job_id())
    (directory / "result").write_bytes(pickle.dumps(function(*args)))


if __name__ == "__main__":
    _drive()
