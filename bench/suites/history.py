"""What keeping a history costs, and how long an instant of it takes to open."""

import itertools
import json
import os
import subprocess
import tempfile
import time
from functools import partial

from harness import servers
from harness.report import Report
from harness.servers import Figures
from suites.calls import WORK

WRITES = ("put", "add-tasks", "update-tasks")
# The instants lie so, as shares of all changes.
SHARES = (0.2, 0.35, 0.5, 0.65, 0.8, 1.0)


def _gcsctl(*arguments: str) -> str:
    return subprocess.check_output([os.environ["GCSCTL"], *arguments], text=True)


def _rates(kind: str, count: int, cores: set[int], *, has_history: bool) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        environment = {"GCS_HISTORY_TO": f"file://{folder}"} if has_history else {}
        with servers.gcsd(kind, **environment) as server:
            for thread in map(int, os.listdir(f"/proc/{server.process.pid}/task")):
                if thread != server.process.pid:
                    os.sched_setaffinity(thread, cores)
            return {name: server.load(name, count=count)["per_second"] / 1000 for name in WRITES}


def cost(report: Report) -> None:
    for where, cores in (("its core", servers.SERVER_CORES), ("all cores", set(servers.CORES))):
        title = f"Writes with a history, and the server's other threads on {where}"
        report.heading_of_sides(title, ("With", "Without", "Ratio"))
        for kind, count in itertools.product(("memory", "disk"), (100_000, 1_000_000)):
            run = partial(_rates, kind, count, cores)
            kept, plain = report.interleave(
                partial(run, has_history=True), partial(run, has_history=False)
            )
            for name in WRITES:
                report.compare(f"{WORK[name]}, {kind}", count, (kept[name], plain[name]), " k/s")


def _timed(url: str, *arguments: str) -> tuple[float, float]:
    """The seconds that gcsctl takes, and the MiB of its largest process."""
    start = time.monotonic()
    command = ["taskset", "-c", ",".join(map(str, servers.CORES)), os.environ["GCSCTL"]]
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(
        [*command, f"--history={url}", *arguments], stdout=quiet, stderr=quiet
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.monotonic() - start, usage.ru_maxrss / 1024


def _read(url: str, end: int) -> Figures:
    opened = [_timed(url, f"--at={int(end * share)}", "status") for share in SHARES]
    return {
        "slowest": max(seconds for seconds, _ in opened),
        "memory": max(mebibytes for _, mebibytes in opened),
        "key": _timed(url, "kv", "history", "absent")[0],
    }


def instants(report: Report) -> None:
    report.heading("Reading a history of ten changes for each record, on all cores")
    for records in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            url = f"file://{folder}"
            with servers.gcsd(GCS_HISTORY_TO=url) as server:
                server.load("put", count=records)
                server.load("overwrite", count=9 * records, records=records)
                live = servers.resident_mebibytes(server.process.pid)
                address = f"--server=127.0.0.1:{server.port}"
                history = json.loads(_gcsctl(address, "history", "-o", "json"))
            assert not history["gaps"]
            (read,) = report.interleave(partial(_read, url, history["end_revision"]))
        report.state("The slowest of six instants", records, read["slowest"], " s")
        report.state("The reader's memory", records, read["memory"], " MiB")
        report.state("The live server's memory", records, [live], " MiB")
        report.state("`kv history` through all of it", records, read["key"], " s")
        report.state("The history's size", records, [history["size"] / 2**20], " MiB")
