"""The metrics of Ray's own server are reported under their names, or listed as missing."""

import os
import re
from pathlib import Path

import pytest
import requests

from harness.cluster import Cluster, free_port, stock_server
from harness.eventful import run_eventfully
from harness.waiting import LIMIT_S, wait_until

pytestmark = pytest.mark.gcsd_only

MANUAL = Path(__file__).parents[2] / "docs/reference/ray-telemetry.md"


def measure(redis):
    """The server's samples, by name and then by labels."""
    port = free_port()
    headers = {"Authorization": f"Bearer {os.environ['RAY_AUTH_TOKEN']}"}

    def scrape():
        text = requests.get(f"http://127.0.0.1:{port}", headers=headers, timeout=LIMIT_S).text
        samples = {}
        for name, labels, value in re.findall(r"^(\w+){(.*)} (\S+)$", text, re.MULTILINE):
            if 'Component="gcs_server"' in labels:
                pairs = frozenset(re.findall(r'(\w+)="([^"]+)"', labels))
                samples.setdefault(name, {})[pairs] = float(value)
        return samples

    def has_node_death(samples):
        return any(total(samples, name) for name in samples if name.startswith("ray_node_failure"))

    config = {"enable_metrics_collection": True, "metrics_report_interval_ms": 500}
    options = {"dashboard": True, "config": config, "metrics_export_port": port}
    redis.run("FLUSHALL")
    with Cluster(redis=redis, num_cpus=0, **options) as cluster:
        cluster.kill_node(run_eventfully(cluster))
        return wait_until(scrape, has_node_death, retry_on=OSError)


def total(samples, name, **labels):
    return sum(value for has, value in samples[name].items() if labels.items() <= has)


def values_of(samples, name, label):
    return {dict(labels).get(label) for labels in samples[name]}


def test_each_has_its_name_labels_and_buckets_or_is_listed_as_missing(redis):
    ours = measure(redis)
    with stock_server():
        theirs = measure(redis)
    reported, _, missing = MANUAL.read_text().partition("have no counterpart")

    def unlisted(names, text):
        stems = {re.sub(r"(_(bucket|sum|count|total))*$", "", name) for name in names}
        return {stem for stem in stems if stem.removeprefix("ray_") not in text}

    assert unlisted(theirs.keys() - ours.keys(), missing) == set()
    assert unlisted(ours, reported) == set()
    shared = ours.keys() & theirs.keys()
    assert len(shared) > 25
    for name in shared:
        for label in ("le", "Type", "Version", "WorkloadType"):
            assert values_of(ours, name, label) == values_of(theirs, name, label), name
    assert values_of(ours, "ray_actors", "Source") == {"gcs"}
    for name, labels in [
        ("ray_gcs_actors_count", {"State": "Destroyed"}),
        ("ray_gcs_placement_group_creation_latency_ms_count", {}),
        ("ray_grpc_server_req_finished_total", {"Method": "JobInfoGcsService.grpc_server.AddJob"}),
    ]:
        assert total(ours, name, **labels) > 0, name
        assert labels.items() <= set().union(*theirs[name]), name
    print("only ours:", sorted(ours.keys() - theirs.keys()))
