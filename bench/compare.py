"""Measures gcsd beside Ray's own server and etcd. `./dev bench` runs it."""

import argparse
import os
import resource
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import chart, servers
from harness.report import Report
from suites import calls, cluster, history, real_ray, scale, size


def _run_program(name: str, _: Report) -> None:
    print(f"\n## {name.capitalize()}, on all cores\n", flush=True)
    program = Path(os.environ["GCS_LOAD"]).parent.parent / name
    cores = ",".join(map(str, servers.CORES))
    subprocess.run(["taskset", "-c", cores, program, os.environ["GCSD"]], check=True)


SUITES: dict[str, Callable[[Report], None]] = {
    "throughput": calls.throughput,
    "latency": calls.latency,
    "ray-protocol": calls.ray_protocol,
    "fan-out": calls.fan_out,
    "queue": calls.queue,
    "real-ray": real_ray.real_ray,
    "task-events": size.task_events,
    "keys": size.keys,
    "restart": size.restart,
    "cluster": cluster.cluster,
    "stalls": cluster.stalls,
    "ageing": cluster.ageing,
    "cluster-takeover": cluster.cluster_takeover,
    "watchers": cluster.watchers,
    "nodes": scale.nodes,
    "postgres": calls.postgres,
    "history-cost": history.cost,
    "history-instants": history.instants,
    "takeover": partial(_run_program, "takeover"),
    "checkpoint": partial(_run_program, "checkpoint"),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description="Prints Markdown tables.")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument("--rounds", type=int, default=5, help="fewer than 5 mean little")
    parser.add_argument("--soak", type=int, default=600, help="seconds that 10,000 nodes run")
    parser.add_argument(
        "--raylets", type=int, nargs="+", default=[500, 5_000], help="the sizes of `cluster`"
    )
    parser.add_argument("--only-gcsd", action="store_true", help="in cluster, stalls and ageing")
    parser.add_argument("--patience", type=int, default=600, help="seconds for one run of those")
    parser.add_argument("--chart", type=Path, help="draw the ratios in this SVG file")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"there is no suite {min(unknown)}; choose from {', '.join(SUITES)}")
    if min(arguments.rounds, arguments.soak, *arguments.raylets) < 1:
        parser.error("--rounds, --soak and --raylets must be positive")
    if len(servers.CORES) < 2:
        parser.error("the servers and the load each need a core")

    os.sched_setaffinity(0, servers.LOAD_CORES)
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    os.environ["RAY_AUTH_MODE"] = "disabled"
    report = Report(
        arguments.rounds, arguments.soak, arguments.raylets, arguments.only_gcsd, arguments.patience
    )
    for name in arguments.suites or SUITES:
        SUITES[name](report)
    if arguments.chart:
        arguments.chart.write_text(chart.draw(list(report.ratios.values())))


if __name__ == "__main__":
    main()
