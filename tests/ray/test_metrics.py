"""The metrics that Ray's Grafana boards and operators' alerts take from its server."""

import os
import re
import urllib.request

import pytest
import ray

from harness.children import run_driver
from harness.cluster import Cluster, free_port
from harness.programs import Counter, placed
from harness.waiting import LIMIT_S, get, wait_for_value


@pytest.fixture(scope="module")
def total():
    """Adds up the server's samples of a metric that have some labels."""
    port = free_port()
    config = {"enable_metrics_collection": True, "metrics_report_interval_ms": 500}
    headers = {"Authorization": f"Bearer {os.environ['RAY_AUTH_TOKEN']}"}
    request = urllib.request.Request(f"http://127.0.0.1:{port}", headers=headers)

    def total(metric, **labels):
        with urllib.request.urlopen(request, timeout=LIMIT_S) as reply:
            samples = re.findall(rf"^{metric}{{(.*)}} (\S+)$", reply.read().decode(), re.MULTILINE)
        wanted = [
            f'{key}="{value}"' for key, value in (labels | {"Component": "gcs_server"}).items()
        ]
        return sum(float(value) for has, value in samples if all(one in has for one in wanted))

    with Cluster(num_cpus=2, dashboard=True, config=config, metrics_export_port=port) as cluster:
        cluster.connect()
        yield total


def test_actors_are_counted_by_state(total):
    actor = Counter.remote()
    get(actor.pid.remote())

    def count(state):
        return total("ray_actors", State=state, Name="Counter", Source="gcs")

    wait_for_value(lambda: count("ALIVE"), 1, retry_on=OSError)
    ray.kill(actor)
    wait_for_value(lambda: (count("ALIVE"), count("DEAD")), (0, 1))


def test_groups_and_jobs_are_counted(total):
    group = placed([{"CPU": 1}])
    wait_for_value(lambda: total("ray_placement_groups", State="CREATED"), 1, retry_on=OSError)
    ray.util.remove_placement_group(group)
    wait_for_value(lambda: total("ray_placement_groups", State="REMOVED"), 1)
    wait_for_value(lambda: total("ray_running_jobs"), 1)


def test_each_finished_job_is_counted_once(total):
    for count in (1, 2):
        run_driver(ray.get_runtime_context().gcs_address, int)
        wait_for_value(lambda: total("ray_finished_jobs_total"), count, retry_on=OSError)
