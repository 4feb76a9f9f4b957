"""What one call costs: through the C++ client, and on Ray's protocol."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial

from harness import servers
from harness.report import Report
from harness.servers import Figures, Server

Start = Callable[[], AbstractContextManager[Server]]

WORK = {"put": "Key put", "get": "Key get", "add-tasks": "Task add", "update-tasks": "Task update"}
# The others make so many times fewer calls, which keeps their tables smaller.
HANDICAP = 15


def _rates(kind: str, count: int) -> Figures:
    with servers.gcsd(kind) as server:
        return {name: server.load(name, count=count)["per_second"] / 1000 for name in WORK}


def _best_rate(start: Start, protocol: str, count: int) -> Figures:
    with start() as server:
        runs = [
            server.load(f"{protocol}-{call}", count=count // 2, in_flight=depth, prefix=depth)
            for depth in (64, 1024)
            for call in ("put", "get")
        ]
    return {"best": max(run["per_second"] for run in runs) / 1000}


def _compare_rates(report: Report, kind: str, rival: str, start: Start, protocol: str) -> None:
    for count in (30_000, 300_000):
        ours, theirs = report.interleave(
            partial(_rates, kind, count),
            partial(_best_rate, start, protocol, count // HANDICAP),
        )
        for name, work in WORK.items():
            rates = ours[name], theirs["best"]
            report.compare(
                f"{work}, {kind}, against {rival}", count, rates, " k/s", headline=name == "put"
            )


def throughput(report: Report) -> None:
    report.heading("The C++ client with 1,024 in flight, against the other's best rate on keys")
    _compare_rates(report, "memory", servers.stock_name(), servers.stock, "ray")
    on_redis = partial(servers.stock, "Redis")
    _compare_rates(report, "Redis", f"{servers.stock_name()} on Redis", on_redis, "ray")
    _compare_rates(report, "disk", servers.etcd_name(), servers.etcd, "etcd")


def postgres(report: Report) -> None:
    report.heading("On PostgreSQL with 1,024 in flight, against etcd's best rate on keys")
    _compare_rates(report, "PostgreSQL", servers.etcd_name(), servers.etcd, "etcd")


def _costs(start: Start, protocol: str, count: int, in_flight: int) -> Figures:
    with start() as server:
        return {
            f"{call} {name}": value
            for call in ("put", "get")
            for name, value in server.load(
                protocol + call, count=count, in_flight=in_flight
            ).items()
        }


def latency(report: Report) -> None:
    report.heading("The C++ client with one in flight, against Ray")
    for count in (500, 5_000):
        ours, theirs = report.interleave(
            partial(_costs, servers.gcsd, "", count, 1),
            partial(_costs, servers.stock, "ray-", count, 1),
        )
        for call in ("put", "get"):
            times = ours[f"{call} median_us"], theirs[f"{call} median_us"]
            report.compare(f"Median latency of a {call}", count, times, " µs")


def ray_protocol(report: Report) -> None:
    report.heading("Server CPU for a call of Ray's protocol, against Ray")
    for in_flight, counts in ((1, (500, 5_000)), (64, (1_500, 15_000))):
        for count in counts:
            ours, theirs = report.interleave(
                partial(_costs, servers.gcsd, "ray-", count, in_flight),
                partial(_costs, servers.stock, "ray-", count, in_flight),
            )
            for call in ("put", "get"):
                costs = ours[f"{call} cpu_us"], theirs[f"{call} cpu_us"]
                work = f"CPU for Ray's {call}, {in_flight} in flight"
                report.compare(work, count, costs, " µs")


def _deliver(start: Start, workload: str, subscribers: int) -> Figures:
    with start() as server:
        return server.load(workload, count=8_000, subscribers=subscribers)


def fan_out(report: Report) -> None:
    report.heading("Server CPU for a delivery, by the number of subscribers, against Ray")
    for count in (10, 100):
        ours, on_rays, theirs = report.interleave(
            partial(_deliver, servers.gcsd, "fan-out", count),
            partial(_deliver, servers.gcsd, "ray-fan-out", count),
            partial(_deliver, servers.stock, "ray-fan-out", count),
        )
        for work, series in (("the C++ client", ours), ("Ray's protocol", on_rays)):
            costs = series["cpu_us"], theirs["cpu_us"]
            report.compare(f"Fan-out on {work}", count, costs, " µs")


def _work_off(kind: str, count: int, at_a_time: int) -> Figures:
    with servers.gcsd(kind) as server:
        figures = server.load("queue", count=count, subscribers=64, in_flight=at_a_time)
    return {"rate": figures["per_second"] / 1000}


def queue(report: Report) -> None:
    report.heading("64 workers claim and finish a backlog of tasks")
    for kind, at_a_time in (("memory", 1), ("memory", 16), ("disk", 16), ("Redis", 16)):
        for count in (30_000, 300_000):
            [series] = report.interleave(partial(_work_off, kind, count, at_a_time))
            report.state(f"Claims of {at_a_time}, {kind}", count, series["rate"], " k/s")
