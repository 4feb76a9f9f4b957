"""Simulated nodes on real connections. A false death ends the run."""

from functools import partial

from harness import servers
from harness.report import Report
from harness.servers import Figures
from suites.calls import Start

WINDOWS = 5


def nodes(report: Report) -> None:
    report.heading("Nodes that heartbeat, one in 100 subscribed, with 100 actors on each")
    for count, seconds in ((1_000, report.soak_s / 20), (10_000, report.soak_s)):
        with servers.gcsd() as server:
            start, *windows = server.load_lines(
                "nodes",
                count=count,
                subscribers=count // 100,
                records=count * 100,
                window=f"{seconds / WINDOWS}s",
            )
        report.state("All nodes join", count, [start["join_seconds"]], " s", 60)
        report.state("All actors register", count, [start["fill_seconds"]], " s")
        report.state("Steady state", count, [one["cores"] for one in windows], " cores", 0.5)
        report.state("Memory at its start", count, [windows[0]["mebibytes_before"]], " MiB")
        report.state(f"Memory over {seconds:g} s", count, [w["mebibytes"] for w in windows], " MiB")


def _run_raylets(start: Start, count: int) -> Figures:
    with start() as server:
        return server.load("ray-raylets", count=count, window="5s" if count > 100 else "2s")


def raylets(report: Report) -> None:
    report.heading("Simulated raylets, against Ray")
    for count in (100, 1_000):
        ours, theirs = report.interleave(
            partial(_run_raylets, servers.gcsd, count), partial(_run_raylets, servers.stock, count)
        )
        for name, work, unit in (
            ("join_seconds", "All raylets know each other", " s"),
            ("cores", "Steady state", " cores"),
            ("view_delay_ms", "A change of resources reaches another", " ms"),
            ("mebibytes", "Memory", " MiB"),
        ):
            report.compare(work, count, (ours[name], theirs[name]), unit)
