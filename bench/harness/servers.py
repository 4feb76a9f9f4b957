"""The servers under test, each on the servers' core, and the load on another."""

import base64
import contextlib
import importlib.metadata
import importlib.util
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

Figures = dict[str, float]

# Taken before this program is confined to one of them.
CORES = sorted(os.sched_getaffinity(0))
SERVER_CORES = {CORES[0]}
LOAD_CORES = {CORES[-1]}
STORE_CORES = set(CORES[1:-1]) or set(CORES)
PATIENCE_S = 120
TOKEN = "bench"


def switch_ray(*, to_gcsd: bool) -> None:
    command = [os.environ["GCSCTL"], "ray", "enable" if to_gcsd else "disable"]
    subprocess.run([*command, "--python", sys.executable], check=True, stdout=subprocess.DEVNULL)


def resident_mebibytes(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGESIZE") / 2**20


@dataclass
class Server:
    port: int
    process: subprocess.Popen[bytes]
    token: str = ""

    def _command(self, workload: str, options: dict[str, object]) -> list[str]:
        target = [f"--address=127.0.0.1:{self.port}", f"--pid={self.process.pid}"]
        if self.token:
            target.append(f"--token={self.token}")
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        return [os.environ["GCS_LOAD"], workload, *target, *flags]

    def load_lines(self, workload: str, **options: object) -> list[Figures]:
        output = subprocess.check_output(self._command(workload, options))
        return [json.loads(line) for line in output.splitlines()]

    def load(self, workload: str, **options: object) -> Figures:
        return next(iter(self.load_lines(workload, **options)), {})

    @contextlib.contextmanager
    def probed(self, figures: Figures, name: str) -> Iterator[None]:
        """Sets the figure to the longest that another client had to wait meanwhile, in ms."""
        with subprocess.Popen(self._command("ray-probe", {}), stdout=subprocess.PIPE) as probe:
            assert probe.stdout
            probe.stdout.readline()
            _prioritise(probe.pid)
            try:
                yield
            finally:
                probe.terminate()
            figures[name] = json.loads(probe.stdout.read())["slowest_ms"]

    def load_phases(self, workload: str, patience_s: float, **options: object) -> Figures:
        """The figures of its phases, each with its slowest `CheckAlive` as PHASE_probe_ms.

        Phases that fail, or are not over in time, are left out.
        """
        with (
            tempfile.TemporaryFile() as phases,
            tempfile.TemporaryFile() as probes,
            subprocess.Popen(self._command("ray-check-alive", {}), stdout=probes) as probe,
        ):
            while probes.tell() == 0 and probe.poll() is None:
                time.sleep(0.002)
            _prioritise(probe.pid)
            with contextlib.suppress(subprocess.TimeoutExpired):
                command = self._command(workload, options)
                subprocess.run(command, stdout=phases, timeout=patience_s, check=False)
            # For the probe that is under way.
            seen, give_up = probes.tell(), time.monotonic() + patience_s
            while probes.tell() == seen and probe.poll() is None and time.monotonic() < give_up:
                time.sleep(0.002)
            probe.kill()
            probe.wait()
            figures = {name: value for line in _read(phases) for name, value in line.items()}
            return figures | _slowest_probes(figures, _read(probes))


def _read(lines: IO[bytes]) -> list[Figures]:
    lines.seek(0)
    return [json.loads(line) for line in lines]


def _slowest_probes(figures: Figures, probes: list[Figures]) -> Figures:
    slowest = {}
    for phase in (name.removesuffix("_start") for name in figures if name.endswith("_start")):
        start = figures[f"{phase}_start"]
        end = start + figures[f"{phase}_s"]
        # A short phase may fall between two probes.
        end = next((p["start"] for p in probes if p["start"] > end), end)
        waits = [p["seconds"] for p in probes if start - p["seconds"] <= p["start"] <= end]
        slowest[f"{phase}_probe_ms"] = 1000 * max(waits, default=0)
    return slowest


def _prioritise(pid: int) -> None:
    """So that the load beside a probe is not what keeps it waiting."""
    with contextlib.suppress(PermissionError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            os.sched_setscheduler(int(thread), os.SCHED_FIFO, os.sched_param(1))


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextlib.contextmanager
def _running(
    command: list[str], port: int, cores: set[int], **environment: str
) -> Iterator[Server]:
    """Yields once the port is open, and ends the server with SIGKILL."""
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(
            ["taskset", "-c", ",".join(map(str, cores)), *command],
            env=os.environ | environment,
            stdout=log,
            stderr=log,
        )
        try:
            give_up = time.monotonic() + PATIENCE_S
            while not _is_open(port):
                if process.poll() is not None or time.monotonic() > give_up:
                    log.seek(0)
                    raise RuntimeError(f"{command[0]} does not start:\n{log.read()}")
                time.sleep(0.002)
            yield Server(port, process)
        finally:
            process.kill()
            process.wait()


def _is_open(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def _redis() -> Iterator[int]:
    port = _free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with _running(command, port, STORE_CORES):
        yield port


@contextlib.contextmanager
def _postgres() -> Iterator[int]:
    """Debian's, with its default settings, so each commit is synced."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/postgres")).parent
    # It refuses to run as root.
    user = ["unshare", "--map-user=65534"] if os.geteuid() == 0 else []
    port = _free_port()
    with tempfile.TemporaryDirectory() as data:
        create = [*user, str(programs / "initdb"), "--username=gcs", "--auth=trust", data]
        subprocess.run(create, check=True, stdout=subprocess.DEVNULL)
        flags = ["-D", data, "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        with _running([*user, str(programs / "postgres"), *flags], port, STORE_CORES) as server:
            try:
                yield port
            finally:
                server.process.send_signal(signal.SIGQUIT)
                server.process.wait()


@contextlib.contextmanager
def new_store(kind: str) -> Iterator[str]:
    """Yields the URL of an empty store: memory, disk, Redis or PostgreSQL."""
    if kind == "disk":
        with tempfile.TemporaryDirectory() as directory:
            yield f"disk:{directory}"
    elif kind == "Redis":
        with _redis() as port:
            # A server waits the grace out on a Redis that has just started.
            yield f"redis://127.0.0.1:{port}?grace=600ms"
    elif kind == "PostgreSQL":
        with _postgres() as port:
            yield f"postgresql://gcs@127.0.0.1:{port}/postgres?grace=600ms"
    else:
        yield "memory:"


@contextlib.contextmanager
def gcsd_on(store: str, token: str = "", **environment: str) -> Iterator[Server]:
    port = _free_port()
    command = [os.environ["GCSD"], f"--listen=127.0.0.1:{port}", f"--store={store}"]
    with tempfile.NamedTemporaryFile("w", buffering=1) as token_file:
        if token:
            print(token, file=token_file)
            command.append(f"--token-file={token_file.name}")
        with _running(command, port, SERVER_CORES, **environment) as server:
            server.token = token
            server.load("await-cleanups")
            yield server


@contextlib.contextmanager
def gcsd(kind: str = "memory", token: str = "", **environment: str) -> Iterator[Server]:
    with new_store(kind) as store, gcsd_on(store, token, **environment) as server:
        yield server


@contextlib.contextmanager
def stock(kind: str = "memory", token: str = "", **config: object) -> Iterator[Server]:
    """Ray's own server, with the flags and the allocator that Ray gives it."""
    switch_ray(to_gcsd=False)
    ray = importlib.util.find_spec("ray")
    assert ray
    core = Path(str(ray.origin)).parent / "core"
    with contextlib.ExitStack() as stack:
        directory = stack.enter_context(tempfile.TemporaryDirectory())
        flags: dict[str, object] = {
            "log_dir": directory,
            "session-dir": directory,
            "session-name": "bench",
            "config_list": base64.b64encode(json.dumps(config).encode()).decode(),
            "node-id": "01" * 28,
            "node-ip-address": "127.0.0.1",
            "metrics-agent-port": 0,
        }
        if kind == "Redis":
            flags |= {"redis_address": "127.0.0.1", "redis_port": stack.enter_context(_redis())}
        flags["gcs_server_port"] = port = _free_port()
        command = [str(core / "src/ray/gcs/gcs_server"), *(f"--{k}={v}" for k, v in flags.items())]
        environment = {"LD_PRELOAD": str(core / "libjemalloc.so")}
        if token:
            environment |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token}
        server = stack.enter_context(_running(command, port, SERVER_CORES, **environment))
        server.token = token
        yield server


def etcd_name() -> str:
    return "etcd " + subprocess.check_output(["etcd", "--version"], text=True).split()[2]


def stock_name() -> str:
    return "Ray " + importlib.metadata.version("ray")


@contextlib.contextmanager
def etcd() -> Iterator[Server]:
    port = _free_port()
    clients, peers = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{_free_port()}"
    with tempfile.TemporaryDirectory() as directory:
        flags = {
            "data-dir": directory,
            "listen-client-urls": clients,
            "advertise-client-urls": clients,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
        }
        command = ["etcd", *(f"--{name}={value}" for name, value in flags.items())]
        with _running(command, port, SERVER_CORES) as server:
            yield server
