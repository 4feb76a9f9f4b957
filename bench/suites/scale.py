"""Simulated nodes on real connections. A false death ends the run."""

from harness import servers
from harness.report import Report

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
        report.state("All nodes join", count, [start["join_seconds"]], " s")
        report.state("All actors register", count, [start["fill_seconds"]], " s")
        report.state("Steady state", count, [one["cores"] for one in windows], " cores")
        report.state("Memory at its start", count, [windows[0]["mebibytes_before"]], " MiB")
        report.state(f"Memory over {seconds:g} s", count, [w["mebibytes"] for w in windows], " MiB")
