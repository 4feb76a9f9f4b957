import os
import signal

import pytest
import ray
from ray.experimental import internal_kv

from harness.children import run_driver
from harness.cluster import NAMESPACE
from harness.gcsctl import gcsctl, records, run_gcsctl, to_hex
from harness.programs import Counter, placed
from harness.waiting import get, wait_for_exit, wait_until

pytestmark = [pytest.mark.gcsd_only, pytest.mark.core]


def wait_for_record(cluster, table, record_id, state):
    return wait_until(
        lambda: records(cluster.address, table)[record_id],
        lambda record: record["state"] == state,
        retry_on=KeyError,
    )


def own_job_id():
    return ray.get_runtime_context().get_job_id()


def test_rays_nodes_are_listed(cluster, add_node):
    node = add_node(resources={"special": 3}, labels={"kind": "listed"})
    record = wait_for_record(cluster, "nodes", node.node_id, "ALIVE")
    assert (record["runtime"], record["host"]) == ("RAY", "127.0.0.1")
    assert record["total_resources"]["special"] == 3
    assert record["labels"]["kind"] == "listed"
    cluster.kill_node(node)
    wait_for_record(cluster, "nodes", node.node_id, "DEAD")


def test_rays_jobs_are_listed(cluster):
    assert wait_for_record(cluster, "jobs", own_job_id(), "RUNNING")["namespace"] == NAMESPACE
    wait_for_record(cluster, "jobs", run_driver(cluster.address, own_job_id), "FINISHED")


def test_rays_workers_are_listed(cluster):
    actor = Counter.remote()
    pid = get(actor.pid.remote())
    worker_id = get(actor.call.remote(lambda: ray.get_runtime_context().get_worker_id()))
    record = wait_for_record(cluster, "workers", worker_id, "ALIVE")
    assert (record["pid"], to_hex(record["node_id"])) == (pid, cluster.head.node_id)
    os.kill(pid, signal.SIGKILL)
    assert wait_for_record(cluster, "workers", worker_id, "DEAD")["exit_type"] == "SYSTEM_ERROR"


def test_rays_actors_are_listed(cluster):
    actor = Counter.options(name="listed", max_restarts=2).remote()
    record = wait_for_record(cluster, "actors", actor._actor_id.hex(), "ALIVE")
    assert (record["name"], record["namespace"]) == ("listed", NAMESPACE)
    assert (record["class_name"], record["max_restarts"]) == ("Counter", 2)
    assert to_hex(record["job_id"]) == own_job_id()
    ray.kill(actor)
    wait_for_record(cluster, "actors", actor._actor_id.hex(), "DEAD")


def test_rays_groups_are_listed(cluster):
    group = placed([{"CPU": 1}], name="listed")
    assert wait_for_record(cluster, "groups", group.id.hex(), "CREATED")["name"] == "listed"
    ray.util.remove_placement_group(group)
    wait_for_record(cluster, "groups", group.id.hex(), "REMOVED")


def test_describe_takes_ids_as_ray_prints_them_and_says_what_went_wrong(cluster):
    def wait_for_reason(table, name, reason):
        wait_until(
            lambda: run_gcsctl(cluster.address, table, "describe", name).stdout.decode(),
            lambda text: reason in text,
        )

    @ray.remote(max_retries=0)
    def fail():
        raise ValueError("no such image")

    failed = fail.remote()
    wait_for_reason("tasks", failed.task_id().hex(), "ValueError: no such image")
    unplaced = fail.options(resources={"absent": 1}).remote()
    wait_for_reason("tasks", unplaced.task_id().hex()[:12], "PENDING_NODE_ASSIGNMENT")
    ray.cancel(unplaced)
    pending = Counter.options(name="greedy", resources={"absent": 1}).remote()
    wait_for_reason("actors", "greedy", "absent=1, which no live node has")
    ray.kill(pending)
    actor = Counter.remote()
    os.kill(get(actor.pid.remote()), signal.SIGKILL)
    wait_for_reason("actors", actor._actor_id.hex()[:8], "exited with SYSTEM_ERROR")


def test_ray_and_gcsctl_share_their_keys(cluster):
    internal_kv._internal_kv_put(b"from_ray", b"one", namespace=b"both")
    assert gcsctl(cluster.address, "kv", "get", "-n", "both", "from_ray") == b"one"
    gcsctl(cluster.address, "kv", "put", "-n", "both", "from_gcsctl", "two")
    assert internal_kv._internal_kv_get(b"from_gcsctl", namespace=b"both") == b"two"


def test_gcsctl_kills_rays_actors_and_drains_its_nodes(cluster, server, add_node):
    actor = Counter.remote()
    pid = get(actor.pid.remote())
    gcsctl(cluster.address, "actors", "kill", f"0x{actor._actor_id.hex()}")
    wait_for_exit(pid)

    node = add_node()
    gcsctl(cluster.address, "nodes", "drain", f"0x{node.node_id}")
    server.wait_for_node(node.node_id, "DEAD")
