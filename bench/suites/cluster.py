"""Busy simulated raylets and large records, beside Ray's own server, while a probe runs."""

from functools import partial

from harness import servers
from harness.report import Ratio, Report, Series
from harness.servers import Figures
from suites.calls import Start

GCSD = partial(servers.gcsd, token=servers.TOKEN)
# They share its one core, so this shows how the work divides, and not what more cores gain.
THREADED = partial(GCSD, GCS_IO_THREADS="2")
STOCK = partial(servers.stock, token=servers.TOKEN)
TUNED = partial(
    STOCK,
    gcs_resource_broadcast_max_batch_size=10_000,
    gcs_resource_broadcast_max_batch_delay_ms=200,
)

# The figure's name, what it is, and its unit.
Rows = tuple[tuple[str, str, str], ...]


def _begin(report: Report, title: str, sides: dict[str, Start]) -> list[Start]:
    chosen = {
        n: start for n, start in sides.items() if n.startswith("gcsd") or not report.only_gcsd
    }
    report.heading_of_sides(title, list(chosen))
    return list(chosen.values())


def _run(start: Start, workload: str, patience_s: int, options: dict[str, object]) -> Figures:
    with start() as server:
        return server.load_phases(workload, patience_s, **options)


def _measure(
    report: Report, starts: list[Start], workload: str, size: int, rows: Rows, **options: object
) -> list[Series]:
    runs = (partial(_run, start, workload, report.patience_s, options) for start in starts)
    sides = report.interleave(*runs)
    for name, work, unit in rows:
        report.side_by_side(work, size, [side.get(name, []) for side in sides], unit)
    return sides


def _probed(phase: str, work: str, figure: str = "s", unit: str = " s") -> Rows:
    return (f"{phase}_{figure}", work, unit), (f"{phase}_probe_ms", "Slowest probe", " ms")


def cluster(report: Report) -> None:
    ray = servers.stock_name()
    sides: dict[str, Start] = {
        "gcsd": GCSD,
        "gcsd, two I/O threads": THREADED,
        ray: STOCK,
        f"{ray}, tuned": TUNED,
    }
    starts = _begin(report, "Busy raylets with groups and actors", sides)
    rows = (
        ("join_s", "All raylets know each other", " s"),
        *_probed("start", "All actors are alive"),
        ("start_cpu_s", "Server CPU until then", " s"),
        ("start_loop_percent", "Of that on the main thread", "%"),
        *_probed("steady", "Server CPU in the steady state", "cores", " cores"),
        ("steady_loop_percent", "Of that on the main thread", "%"),
        ("mean_delay_s", "A change reaches another raylet, mean", " s"),
        ("longest_delay_s", "A change reaches another raylet, longest", " s"),
        ("steady_mebibytes", "Memory", " MiB"),
    )
    headlines = {
        "start_s": "Start of a cluster",
        "steady_cores": "Server CPU",
        "mean_delay_s": "Age of the views",
        "steady_mebibytes": "Memory",
    }
    for count in report.raylets:
        window = "10s" if count <= 1_000 else "30s"
        ours, *_, tuned = _measure(
            report, starts, "ray-cluster", count, rows, count=count, window=window
        )
        for name, work in headlines.items():
            if not report.only_gcsd and name in ours and name in tuned:
                ratios = [b / a for a, b in zip(ours[name], tuned[name], strict=False)]
                report.ratios[name] = Ratio(f"{work}, {count:,} raylets, against tuned Ray", ratios)


def stalls(report: Report) -> None:
    starts = _begin(report, "Large pieces of work", {"gcsd": GCSD, servers.stock_name(): STOCK})
    measure = partial(_measure, report, starts)
    for share in (10, 1):
        # A hundred reports a second.
        nodes = {"count": 1_000 // share, "period": f"{10 // share}s", "window": "3s"}
        rows = _probed("place", "A group is placed behind so many that do not fit")
        measure("ray-queue", 5_000 // share, rows, records=5_000 // share, **nodes)

        rows = (
            *_probed("wait", "A group of so many bundles waits", "cores", " cores"),
            *_probed("place", "It is placed"),
            *_probed("queries", "Four queries of the cluster's resources"),
            *_probed("remove", "It is removed"),
        )
        for bundles in (1_000 // share, 8_000 // share):
            measure("ray-large-group", bundles, rows, records=bundles, **nodes)

        rows = _probed("death", "The owner of so many actors dies: server CPU", "cpu_s")
        measure("ray-owner-dies", 30_000 // share, rows, records=30_000 // share, **nodes)

        size = 100_000 // share
        rows = _probed("end", "A job ends with unfinished attempts: server CPU", "cpu_s")
        measure("ray-job-ends", size, rows, count=size)

        rows = (*_probed("all", "Removed groups are listed"), *_probed("few", "A hundred of them"))
        measure("ray-removed-groups", size, rows, count=10, records=size)

        rows = (
            ("report_mebibytes", "Task events from four running jobs: memory", " MiB"),
            *_probed("report", "Server CPU for them", "cpu_s"),
        )
        measure("ray-running-jobs", 4_000_000 // share, rows, count=4_000_000 // share)


def ageing(report: Report) -> None:
    sides: dict[str, Start] = {"gcsd": GCSD, servers.stock_name(): STOCK}
    starts = _begin(report, "Task events in jobs of a thousand, of which some never end", sides)
    rows = (
        *_probed("all", "Server CPU for all", "cpu_s"),
        ("young_cpu_s", "For an early tenth", " s"),
        ("old_cpu_s", "For the last tenth", " s"),
        ("half_mebibytes", "Memory after half", " MiB"),
        ("old_mebibytes", "Memory at the end", " MiB"),
        *_probed("jobs", "The jobs are listed"),
    )
    for count in (2_000_000, 20_000_000):
        _measure(report, starts, "ray-ageing", count, rows, count=count)


def _take_over(count: int) -> Figures:
    with (
        servers.new_store("Redis") as store,
        servers.gcsd_on(store, servers.TOKEN) as leader,
        servers.gcsd_on(store, servers.TOKEN) as standby,
    ):
        *_, times = standby.load_lines(
            "ray-takeover",
            count=count,
            window="10s",
            leader_pid=leader.process.pid,
            leader_address=f"127.0.0.1:{leader.port}",
        )
        return times


def cluster_takeover(report: Report) -> None:
    report.heading_of_sides("From the leader's SIGKILL, with busy raylets", ["gcsd"])
    for count in (200, 2_000):
        (times,) = report.interleave(partial(_take_over, count))
        for name, work in (
            ("new_actor_s", "A new actor is alive"),
            ("cached_views_s", "All raylets have sent what they had cached"),
        ):
            report.side_by_side(work, count, [times.get(name, [])], " s")


def _put_beside(watchers: int) -> Figures:
    with servers.gcsd() as server:
        return server.load("put-beside-watchers", count=50_000, subscribers=watchers)


def watchers(report: Report) -> None:
    report.heading("A write that none of the subscriptions to prefixes matches")
    for count in (1, 1_000, 10_000):
        (costs,) = report.interleave(partial(_put_beside, count))
        report.state("Server CPU", count, costs["cpu_us"], " µs")
