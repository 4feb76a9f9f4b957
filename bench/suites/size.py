"""What large tables cost: memory, listings, the waits of other clients, and a restart."""

import time
from functools import partial

from harness import servers
from harness.report import Report
from harness.servers import Figures, Server
from suites.calls import Start

KEY_COUNTS = (100_000, 1_000_000)
FEW = "few/"


def _report_tasks(start: Start, workload: str, count: int) -> Figures:
    with start() as server:
        return server.load(workload, count=count)


def task_events(report: Report) -> None:
    report.heading("Ray's task events, against Ray")
    shapes = {"ray-tasks": "task events", "ray-tasks-in-detail": "task events with spans"}
    for workload, what in shapes.items():
        for count in (10_000, 100_000):
            ours, theirs = report.interleave(
                partial(_report_tasks, servers.gcsd, workload, count),
                partial(_report_tasks, servers.stock, workload, count),
            )
            sizes = ours["mebibytes"], theirs["mebibytes"]
            report.compare(
                f"Memory of {what}", count, sizes, " MiB", headline=workload == "ray-tasks"
            )
            costs = ours["cpu_us"], theirs["cpu_us"]
            report.compare(f"CPU for each of the {what}", count, costs, " µs")


def _list(server: Server, count: int) -> Figures:
    figures = {"mebibytes": servers.resident_mebibytes(server.process.pid)}
    few = server.load("ray-list", prefix=FEW, records=10, count=10, in_flight=1)
    figures["few_ms"] = few["cpu_us"] / 1000
    with server.probed(figures, "all_ms"):
        server.load("ray-list", records=count + 10)
    return figures


def _change(count: int) -> Figures:
    with servers.gcsd() as server:
        figures: Figures = {}
        with server.probed(figures, "the table grows"):
            server.load("put", count=count)
        server.load("put", prefix=FEW, count=10)
        figures |= _list(server, count)
        with server.probed(figures, "all are listed in pages"):
            server.load("list-all", records=count + 10)
        with server.probed(figures, "all are deleted by prefix"):
            server.load("ray-delete-prefix", records=count + 10)
            server.load("await-cleanups")
        server.load("put-for-job", count=count)
        with server.probed(figures, "all go with their job"):
            server.load("finish-job")
        return figures


def keys(report: Report) -> None:
    report.heading("Many keys, against Ray")
    for count in KEY_COUNTS:
        # It takes so long to fill that all rounds share one.
        with servers.stock() as stock:
            stock.load("ray-put", count=count, in_flight=64)
            stock.load("ray-put", prefix=FEW, count=10)
            filled = servers.resident_mebibytes(stock.process.pid)
            ours, theirs = report.interleave(partial(_change, count), partial(_list, stock, count))
        sizes = ours.pop("mebibytes"), [filled] * report.rounds
        report.compare("Memory of keys", count, sizes, " MiB")
        for name, work in (
            ("few_ms", "Server CPU to list 10"),
            ("all_ms", "Longest wait while Ray's call lists all"),
        ):
            report.compare(work, count, (ours.pop(name), theirs[name]), " ms")
        for event, waits in ours.items():
            report.state(f"Longest wait while {event}", count, waits, " ms")


def _restart(store: str) -> Figures:
    start = time.monotonic()
    with servers.gcsd_on(store) as server:
        server.load("get")
        return {"seconds": time.monotonic() - start}


def restart(report: Report) -> None:
    report.heading("From the start after a SIGKILL until a key is read")
    for count in KEY_COUNTS:
        with servers.new_store("disk") as disk, servers.new_store("Redis") as redis:
            for store in (disk, redis):
                with servers.gcsd_on(store) as server:
                    server.load("put", count=count)
            times = report.interleave(partial(_restart, disk), partial(_restart, redis))
        for kind, series in zip(("disk", "Redis"), times, strict=True):
            report.state(f"Restart on {kind}", count, series["seconds"], " s")
