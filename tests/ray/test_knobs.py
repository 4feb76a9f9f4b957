"""Entries of Ray's configuration, and methods that only its tools call."""

import json
from pathlib import Path

import grpc
import pytest
import ray
from ray.core.generated import autoscaler_pb2

from harness.cluster import Cluster
from harness.programs import Counter, echo
from harness.server import request_for
from harness.waiting import get, wait_for_value, wait_until

CONFIG = {
    "maximum_gcs_destroyed_actor_cached_count": 2,
    "enable_infeasible_task_early_exit": True,
    "max_direct_call_object_size": 2**23,
    "testing_asio_delay_us": "ActorInfoGcsService.grpc_server.ListNamedActors=600000000:600000000",
}


@pytest.fixture(scope="module")
def cluster():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_BACKEND_LOG_JSON", "1")
        with Cluster(num_cpus=2, config=CONFIG) as cluster:
            cluster.connect()
            yield cluster


def test_only_the_last_destroyed_actors_are_kept(server):
    actors = [Counter.remote() for _ in range(4)]
    for actor in actors:
        get(actor.add.remote())
        ray.kill(actor)

    def kept():
        reply = server.call("ActorInfoGcsService.GetAllActorInfo")
        return {record.actor_id for record in reply.actor_table_data}

    wait_for_value(kept, {actor._actor_id.binary() for actor in actors[2:]})


def test_an_actor_with_large_inline_arguments_starts_and_restarts(cluster):
    actor = Counter.options(max_restarts=1, max_task_retries=-1).remote(start=[0] * 2**21)
    first = get(actor.pid.remote())
    ray.kill(actor, no_restart=False)
    wait_until(lambda: get(actor.pid.remote()) != first)


def test_a_task_that_the_autoscaler_calls_infeasible_fails(server):
    ref = echo.options(num_cpus=0, resources={"absent": 1}).remote(1)
    state = {"infeasible_resource_requests": [{"resources_bundle": {"absent": 1}}]}

    def has_ended():
        server.call("AutoscalerStateService.ReportAutoscalingState", autoscaling_state=state)
        return ray.wait([ref], timeout=0)[0]

    wait_until(has_ended)
    with pytest.raises(ray.exceptions.TaskUnschedulableError):
        get(ref)


def test_a_method_can_be_slowed_down(server):
    method = "ActorInfoGcsService.ListNamedActors"
    late = server.send(method, request_for(method), timeout=1)
    assert late.code() == grpc.StatusCode.DEADLINE_EXCEEDED


def test_the_log_can_be_json(cluster):
    log = Path(cluster.head.get_logs_dir_path(), "gcs_server.out")
    assert json.loads(log.read_text().splitlines()[0])["component"] == "gcs_server"


def test_a_debugger_can_mark_a_worker(server):
    worker = {"worker_id": bytes.fromhex(ray.get_runtime_context().get_worker_id())}
    service = "WorkerInfoGcsService"
    server.call(f"{service}.UpdateWorkerDebuggerPort", debugger_port=5678, **worker)
    server.call(f"{service}.UpdateWorkerNumPausedThreads", num_paused_threads_delta=2, **worker)
    reply = server.call(f"{service}.GetAllWorkerInfo", filters={"exist_paused_threads": True})
    (paused,) = reply.worker_table_data
    assert (paused.debugger_port, paused.num_paused_threads) == (5678, 2)


def test_the_autoscalers_configuration_is_kept_under_a_key(server):
    config = autoscaler_pb2.ClusterConfig(max_resources={"CPU": 8})
    server.call("AutoscalerStateService.ReportClusterConfig", cluster_config=config)
    key = {"namespace": b"__autoscaler", "key": b"__autoscaler_cluster_config"}
    stored = server.call("InternalKVGcsService.InternalKVGet", **key).value
    assert autoscaler_pb2.ClusterConfig.FromString(stored) == config


@pytest.mark.ray(since=55)
def test_a_raylet_can_be_resized(cluster, server):
    reply = server.call(
        "AutoscalerStateService.ResizeRayletResourceInstances",
        node_id=bytes.fromhex(cluster.head.node_id),
        resources={"CPU": 3},
    )
    assert reply.total_resources["CPU"] == 3
    wait_for_value(lambda: ray.cluster_resources()["CPU"], 3)
