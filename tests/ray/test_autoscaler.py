import json

import pytest
import ray
from ray.autoscaler._private.fake_multi_node.node_provider import (
    FAKE_HEAD_NODE_ID,
    FAKE_HEAD_NODE_TYPE,
    FakeMultiNodeProvider,
)
from ray.autoscaler.sdk import request_resources

from harness.children import head_flags, ray_command, ray_start
from harness.cluster import OBJECT_STORE_BYTES, free_port
from harness.programs import Counter, placed, where
from harness.server import Server, enum_name
from harness.waiting import get, wait_for_value, wait_until


def node_type(resources, max_workers):
    resources = {"object_store_memory": OBJECT_STORE_BYTES, **resources}
    return {"resources": resources, "node_config": {}, "max_workers": max_workers}


def autoscaling_config(address):
    return {
        "cluster_name": "tests",
        "provider": {
            # Under its own name the provider reads a file that Ray's wheels leave out.
            "type": "external",
            "module": f"{FakeMultiNodeProvider.__module__}.{FakeMultiNodeProvider.__name__}",
            "gcs_address": address,
            "head_node_id": FAKE_HEAD_NODE_ID,
            "launch_multiple": True,
            "use_node_id_as_ip": True,
            "disable_node_updaters": True,
            "disable_launch_config_check": True,
        },
        "head_node_type": FAKE_HEAD_NODE_TYPE,
        "available_node_types": {
            FAKE_HEAD_NODE_TYPE: node_type({"CPU": 0}, 0),
            "plain": node_type({"CPU": 1, "plain": 1}, 2),
            "special": node_type({"CPU": 1, "special": 1}, 1),
        },
        "max_workers": 3,
        "idle_timeout_minutes": 0.1,
        "upscaling_speed": 1.0,
        "auth": {},
        "docker": {},
        "file_mounts": {},
        "cluster_synced_files": [],
        "initialization_commands": [],
        "setup_commands": [],
        "head_setup_commands": [],
        "worker_setup_commands": [],
        "head_start_ray_commands": [],
        "worker_start_ray_commands": [],
    }


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    port = free_port()
    address = f"127.0.0.1:{port}"
    config = tmp_path_factory.mktemp("autoscaler") / "cluster.json"
    config.write_text(json.dumps(autoscaling_config(address)))
    env = {
        "AUTOSCALER_UPDATE_INTERVAL_S": "1",
        "RAY_CLOUD_INSTANCE_ID": FAKE_HEAD_NODE_ID,
        "RAY_FAKE_CLUSTER": "1",
        "RAY_OVERRIDE_NODE_ID_FOR_TESTING": FAKE_HEAD_NODE_ID,
        "RAY_enable_autoscaler_v2": "1",
    }
    with (
        ray_start(*head_flags(port, num_cpus=0), f"--autoscaling-config={config}", env=env),
        Server(address) as server,
        ray.init(address=address),
    ):
        yield server


@pytest.fixture(autouse=True)
def _start_without_workers(server):
    wait_for_value(lambda: worker_types(server), [])


def worker_types(server):
    return sorted(n.node_type_name for n in server.live_nodes().values() if not n.is_head_node)


def test_a_task_brings_up_a_fitting_node_which_leaves_when_idle(server):
    node_id = get(where.options(resources={"special": 1}).remote())
    record = server.wait_for_node(node_id, "DEAD")
    assert record.node_type_name == "special"
    assert enum_name(record.death_info, "reason") == "AUTOSCALER_DRAIN_IDLE"


def test_an_actor_brings_up_a_node_that_status_shows(server):
    actor = Counter.options(resources={"special": 1}).remote()
    assert get(actor.add.remote()) == 1
    wait_until(
        lambda: ray_command("status", f"--address={server.address}"),
        lambda status: " 1 special" in status and "1.0/1.0 special" in status,
    )
    ray.kill(actor)


def test_a_strictly_spread_group_brings_up_a_node_for_each_bundle(server):
    group = placed([{"plain": 0.1}] * 2, strategy="STRICT_SPREAD")
    assert worker_types(server) == ["plain", "plain"]
    ray.util.remove_placement_group(group)


def test_requested_resources_bring_up_a_node_until_the_request_is_withdrawn(server):
    request_resources(bundles=[{"plain": 1}])
    wait_for_value(lambda: worker_types(server), ["plain"])
    request_resources(bundles=[])
    wait_for_value(lambda: worker_types(server), [])


def test_demand_that_no_node_type_meets_is_reported_as_infeasible(server):
    def infeasible():
        state = server.call("AutoscalerStateService.GetClusterStatus").autoscaling_state
        return [dict(each.resources_bundle) for each in state.infeasible_resource_requests]

    task = where.options(resources={"unheard_of": 1}).remote()
    wait_for_value(infeasible, [{"CPU": 1, "unheard_of": 1}])
    ray.cancel(task)
    wait_for_value(infeasible, [])
