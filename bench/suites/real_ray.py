"""Placement groups and actors in an unmodified Ray, on either server."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

from harness import servers
from harness.report import Report
from harness.servers import Figures

SIZES = {"groups": (30, 300), "actors": (1, 10)}


def _drive(*, on_gcsd: bool) -> Figures:
    servers.switch_ray(to_gcsd=on_gcsd)
    driver = Path(__file__).parent.parent / "ray_driver.py"
    runs = [f"{kind}={count}" for kind, counts in SIZES.items() for count in counts]
    command = [sys.executable, str(driver), str(min(servers.SERVER_CORES)), *runs]
    ended = subprocess.run(command, capture_output=True, text=True)
    if ended.returncode != 0:
        raise RuntimeError(f"the driver has failed:\n{ended.stderr}")
    figures: Figures = json.loads(ended.stdout.splitlines()[-1])
    return figures


def real_ray(report: Report) -> None:
    report.heading("A real Ray cluster, by how many exist at once, against Ray")
    ours, theirs = report.interleave(partial(_drive, on_gcsd=True), partial(_drive, on_gcsd=False))
    for kind, work in (("groups", "Group create and remove"), ("actors", "Actor create and kill")):
        for figure, measure in (("cpu_ms", "server CPU"), ("wall_ms", "wall time")):
            for count in SIZES[kind]:
                name = f"{kind}={count} {figure}"
                times = ours[name], theirs[name]
                report.compare(f"{work}, {measure}", count, times, " ms")
